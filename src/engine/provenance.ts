/** Which images a model has seen, as hashes too short to say anything about the images. */
import { createHash } from 'node:crypto';
import path from 'node:path';
import { z } from 'zod';
import type { ModelInfo } from './types.js';
import type { Plane } from '../image/plane.js';

/** Hex digits kept: a million tested images meet a thousand seen ones by chance once in 280,000 times. */
const KEPT_DIGITS = 12;

/** Shorter names, such as `1` or `left_2`, recur in unrelated datasets. */
const SHORTEST_TELLING_NAME = 12;

export interface SeenImage {
  readonly fingerprint: string;
  readonly path: string;
}

export type Provenance = ModelInfo['trainedOn'];

export const provenanceSchema = z.object({
  pixels: z.array(z.string()).readonly(),
  names: z.array(z.string()).readonly(),
});

export function fingerprintOf({ width, data }: Plane): string {
  return createHash('sha256').update(`${width};`).update(data).digest('hex');
}

export const pixelMark = ({ fingerprint }: SeenImage): string => fingerprint.slice(0, KEPT_DIGITS);

/** A name is kept as well as the pixels because a dataset's images are often resized and renamed in extension alone. */
export function nameMark(file: string): string[] {
  const stem = path.parse(file).name.toLowerCase();
  return stem.length < SHORTEST_TELLING_NAME
    ? []
    : [createHash('sha256').update(stem).digest('hex').slice(0, KEPT_DIGITS)];
}

/** Whether the model has seen these very pixels, or a file of this name. */
export function seenInTraining(
  { trainedOn }: Pick<ModelInfo, 'trainedOn'>,
  image: SeenImage,
): 'pixels' | 'name' | null {
  if (trainedOn.pixels.includes(pixelMark(image))) return 'pixels';
  return nameMark(image.path).some((mark) => trainedOn.names.includes(mark)) ? 'name' : null;
}
