import { InputError } from '../src/util/errors.js';

export const HANDS = ['left', 'right'] as const;

export type Hand = (typeof HANDS)[number];

/** In characters. Room for any name, address or identifier. */
const MAX_NAME_LENGTH = 256;

const UNSEEN = /[\p{White_Space}\p{Default_Ignorable_Code_Point}\p{Cc}\p{Cf}]/gu;

/** Keyboards and word processors each write their own. */
const APOSTROPHES = /[’‘‛`´ʻʼʹ′＇]/g;
const DASHES = /[\p{Pd}−]/gu;

/** Letters that people type plainly, and that Unicode does not take apart into a letter and an accent. */
const PLAIN_LETTERS: Record<string, string> = { ø: 'o', ł: 'l', đ: 'd', ð: 'd', ħ: 'h', æ: 'ae', œ: 'oe', þ: 'th' };

/** The one form in which names are stored and compared: NFC, without white space at either end. */
export function normalName(name: string): string {
  if (typeof name !== 'string') throw new InputError("The subject's name must be a string.");
  const normal = name.trim().normalize('NFC');
  if (normal === '') throw new InputError("The subject's name is empty.");
  if (normal.length > 2 * MAX_NAME_LENGTH || [...normal].length > MAX_NAME_LENGTH) {
    throw new InputError(`The subject's name is longer than ${MAX_NAME_LENGTH} characters.`);
  }
  // UTF-8 has no form for half a surrogate pair, so two such names would be stored as one.
  if (/\p{Surrogate}/u.test(normal)) throw new InputError("The subject's name is not valid Unicode.");
  return normal;
}

/** A name to enrol or decide under. Looking one up asks less, so that a bad name can still be renamed or erased. */
export function validName(name: string): string {
  const normal = normalName(name);
  // Decoders put U+FFFD for any bytes that are not UTF-8, so it may stand for several people's names.
  if (normal.includes('\uFFFD')) throw new InputError("The subject's name is not valid UTF-8.");
  if (likenessOf(normal) === '') throw new InputError("The subject's name has no visible character.");
  return normal;
}

/** Through upper case, so that ß and SS, or σ and ς, come out the same. */
const caseless = (text: string): string => text.toLowerCase().toUpperCase().toLowerCase().replaceAll('ς', 'σ');

/** Equal for names that differ only in letter case, white space, invisible characters, or the kind of apostrophe or dash. */
export function likenessOf(name: string): string {
  return caseless(name.replace(UNSEEN, '').replace(APOSTROPHES, "'").replace(DASHES, '-')).normalize('NFC');
}

/** The form in which a search compares texts: without letter case, accents, white space or invisible characters. */
export function searchForm(text: string): string {
  return likenessOf(text.normalize('NFKD').replace(/(?=\p{M})\p{Diacritic}/gu, '')).replace(
    /[øłđðħæœþ]/g,
    (letter) => PLAIN_LETTERS[letter],
  );
}

const PUNCTUATION = /\p{P}/gu;

/**
 * Whether some texts hold every word of a search, in any order and whatever their punctuation: "john o'connor" finds
 * "O’Connor, John". A word that is only punctuation is looked for as it is.
 */
export function searchFor(search: string): (texts: readonly string[]) => boolean {
  const words = search.split(/[\s,]+/).map(searchForm);
  const bare = (text: string): string => text.replace(PUNCTUATION, '');
  return (texts) => {
    const forms = texts.map(searchForm);
    return words.every((word) =>
      forms.some((form) => (bare(word) ? bare(form).includes(bare(word)) : form.includes(word))),
    );
  };
}

/** "left hand", "right hand", or plain "hand" where the side was never stated. */
export function handWords(hand: Hand | null): string {
  return hand ? `${hand} hand` : 'hand';
}
