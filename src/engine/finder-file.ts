/** The hand finder's weights, which all models share unless they bring their own. */
import { z } from 'zod';
import { uNetSpec, type UNetSpec } from '../network/spec.js';
import { MAX_WEIGHT_FILE_BYTES, parseWeightFile, writeWeightFile } from '../network/weight-file.js';
import type { Weights } from '../network/weights.js';
import { InputError, messageOf } from '../util/errors.js';
import { readLimited } from '../util/files.js';
import { packagePath } from '../util/package.js';

export interface FinderWeights {
  readonly spec: UNetSpec;
  readonly weights: Weights;
}

const finderDescription = z.object({ format: z.literal(2), finder: uNetSpec });

export async function saveFinder(file: string, { spec, weights }: FinderWeights): Promise<void> {
  await writeWeightFile(file, { format: 2, finder: spec } satisfies z.infer<typeof finderDescription>, weights);
}

export const SHIPPED_FINDER = 'finder.safetensors';

export async function loadFinder(file = packagePath('models', SHIPPED_FINDER)): Promise<FinderWeights> {
  const bytes = await readLimited(file, MAX_WEIGHT_FILE_BYTES);
  try {
    const { description, weights } = parseWeightFile(bytes);
    const parsed = finderDescription.safeParse(description);
    if (!parsed.success) throw new Error('it does not describe one');
    return { spec: parsed.data.finder, weights };
  } catch (error) {
    throw new InputError(`${file}: cannot read the hand finder: ${messageOf(error)}`, { cause: error });
  }
}
