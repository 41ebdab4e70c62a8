import { InputError } from '../src/util/errors.js';

export type Hand = 'left' | 'right';

/** In characters. Room for any name, address or identifier. */
const MAX_NAME_LENGTH = 256;

/** The one form in which names are stored and compared: NFC, without white space at either end. */
export function normalName(name: string): string {
  const normal = name.trim().normalize('NFC');
  if (normal === '') throw new InputError("The subject's name is empty.");
  if (normal.length > 2 * MAX_NAME_LENGTH || [...normal].length > MAX_NAME_LENGTH) {
    throw new InputError(`The subject's name is longer than ${MAX_NAME_LENGTH} characters.`);
  }
  // UTF-8 has no form for half a surrogate pair, so two such names would be stored as one.
  if (/\p{Surrogate}/u.test(normal)) throw new InputError("The subject's name is not valid Unicode.");
  return normal;
}

export function checkedHand(hand: Hand | null | undefined): Hand | null {
  if (hand === undefined || hand === null || hand === 'left' || hand === 'right') return hand ?? null;
  throw new InputError(`The hand must be "left" or "right", not "${String(hand)}".`);
}

/** "left hand", "right hand", or plain "hand" where the side was never stated. */
export function handWords(hand: Hand | null): string {
  return hand ? `${hand} hand` : 'hand';
}
