/** Netpbm's grey format, which cameras and ISO/IEC 39794-9 use and sharp's libvips lacks: binary (P5) or text (P2). */
import { InputError } from '../util/errors.js';
import { checkImageSize, HOT_SHARE, type Levels } from './levels.js';

/** Room for any comments. */
const MAX_HEADER_BYTES = 4096;

const MOST_LEVEL = 2 ** 16 - 1;

const GAP = String.raw`(?:\s|#[^\r\n]*[\r\n])+`;
const HEADER = new RegExp(String.raw`^P([25])${GAP}(\d+)${GAP}(\d+)${GAP}(\d+)\s`);

const SEVERAL = 'it holds several images; save each in a file of its own';

function binaryLevels(body: Buffer, pixels: number, isDeep: boolean): Levels['data'] {
  const length = isDeep ? 2 * pixels : pixels;
  if (body.length < length) throw new InputError('it is cut short');
  if (/^\s*P[25]\s/.test(body.toString('latin1', length, length + 8))) throw new InputError(SEVERAL);
  if (!isDeep) return body.subarray(0, length);
  const levels = new Uint16Array(pixels);
  for (let i = 0; i < pixels; i++) levels[i] = (body[2 * i] << 8) | body[2 * i + 1];
  return levels;
}

function textLevels(body: Buffer, pixels: number): Levels['data'] {
  const levels = new Uint16Array(pixels);
  let count = 0;
  for (const [word] of body.toString('latin1').matchAll(/#.*|\S+/g)) {
    if (word.startsWith('#')) continue;
    if (count === pixels) throw new InputError(word.startsWith('P') ? SEVERAL : 'it has more levels than pixels');
    if (!/^\d+$/.test(word)) throw new InputError('a level is not a whole number');
    levels[count++] = Math.min(Number(word), MOST_LEVEL);
  }
  if (count < pixels) throw new InputError('it is cut short');
  return levels;
}

export function pgmHeader(bytes: Buffer): Record<'kind' | 'width' | 'height' | 'highest' | 'length', number> {
  const header = HEADER.exec(bytes.toString('latin1', 0, MAX_HEADER_BYTES));
  const [kind, width, height, highest] = header?.slice(1).map(Number) ?? [];
  if (!header || width * height * highest === 0 || highest > MOST_LEVEL)
    throw new InputError('its PGM header is damaged');
  return { kind, width, height, highest, length: header[0].length };
}

function staysWithin(levels: Levels['data'], highest: number): boolean {
  let above = 0;
  for (let i = 0; i < levels.length; i++) if (levels[i] > highest) above++;
  return above <= HOT_SHARE * levels.length;
}

/** The levels, and the greatest that the header allows. */
export function decodePgm(bytes: Buffer): [levels: Levels, highest: number] {
  const { kind, width, height, highest, length } = pgmHeader(bytes);
  checkImageSize({ width, height });
  const body = bytes.subarray(length);
  const pixels = width * height;
  const isDeep = highest > 255;
  const data = kind === 5 ? binaryLevels(body, pixels, isDeep) : textLevels(body, pixels);
  // Programs that dump a camera's memory put the low byte first, against the format.
  if (kind === 5 && isDeep && !staysWithin(data, highest)) Buffer.from(data.buffer).swap16();
  if (!staysWithin(data, highest)) throw new InputError(`its levels exceed the maximum of ${highest} in its header`);
  return [{ width, height, data }, highest];
}
