/** Grey TIFFs of signed or floating-point samples, as scientific cameras and NumPy write them. They state no range. */
import type { Metadata, Sharp } from 'sharp';
import { HOT_SHARE, type Levels, levelsOf } from './levels.js';

const SIGNED_OFFSET = 2 ** 15;
const MOST_16_BITS = 2 ** 16 - 1;

/** Between them, these keep 10 bits of any half float from 0.002 up. */
const HALF_FLOAT_GAINS = [2 ** -1, 2 ** 4, 2 ** 9, 2 ** 14, 2 ** 19];

/** Negative levels within this share of the highest level are noise about black, as after subtracting a dark frame. */
const NOISE_BELOW_BLACK = 1 / 8;

/** Floats that reach the first run to 1. Those that reach the second are a sensor's whole numbers. */
const FLOAT_RANGES = { unit: 1 / 8, counts: 128 };

/** sharp casts every 16-bit sample to an unsigned whole number, so these are moved into that range and back. */
async function sixteenBitSamples(open: () => Sharp, isSigned: boolean): Promise<Levels> {
  const gains = isSigned ? [1] : HALF_FLOAT_GAINS;
  const reads = await Promise.all(gains.map((gain) => levelsOf(open().linear(gain, SIGNED_OFFSET), 'ushort')));
  const data = new Float32Array(reads[0].data.length);
  reads.forEach((read, k) =>
    read.data.forEach((level, at) => {
      if (k === 0 || (level > 0 && level < MOST_16_BITS)) data[at] = (level - SIGNED_OFFSET) / gains[k];
    }),
  );
  return { ...reads[0], data };
}

const powerOfTwoAbove = (value: number): number => 2 ** Math.ceil(Math.log2(value));

/** Levels from black at zero, and the white level unless it follows from their number of bits. */
export async function signedOrFloatLevels(
  open: () => Sharp,
  { depth, space }: Pick<Metadata, 'depth' | 'space'>,
): Promise<[levels: Levels, white?: number]> {
  const found = await (space === 'grey16' ? sixteenBitSamples(open, depth === 'short') : levelsOf(open(), 'float'));
  const sorted = found.data.filter(Number.isFinite).sort();
  const stray = Math.floor(HOT_SHARE * sorted.length);
  const [low = 0, high = 0] = [sorted.at(stray), sorted.at(-1 - stray)];
  const black = -low > NOISE_BELOW_BLACK * Math.abs(high) ? -powerOfTwoAbove(-low) : 0;
  const levels = { ...found, data: Float32Array.from(found.data, (level) => level - black) };
  const top = high - black;
  if (depth !== 'float' || top <= 0 || top >= FLOAT_RANGES.counts) return [levels];
  return [levels, top >= FLOAT_RANGES.unit ? Math.max(1, powerOfTwoAbove(top)) : powerOfTwoAbove(top)];
}
