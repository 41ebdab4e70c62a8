/** The weights of the hand finder and of the vein mapper, which all models share unless they bring their own. */
import { z } from 'zod';
import { uNetSpec, type UNetSpec } from '../network/spec.js';
import { MAX_WEIGHT_FILE_BYTES, parseWeightFile } from '../network/weight-file.js';
import type { Weights } from '../network/weights.js';
import { InputError, messageOf } from '../util/errors.js';
import { readLimited } from '../util/files.js';
import { packagePath } from '../util/package.js';
import { type Provenance, provenanceSchema } from './provenance.js';
import { upgradedMapper, WEIGHT_FORMAT } from './upgrades.js';

export interface UNetWeights {
  readonly spec: UNetSpec;
  readonly weights: Weights;
  /** The images that it learned from. Files of release 0.3.0 do not say. */
  readonly fittedOn?: Provenance;
}

export const PARTS = ['finder', 'mapper'] as const;
export type Part = (typeof PARTS)[number];

const TITLES = { finder: 'hand finder', mapper: 'vein mapper' };

const partDescription = z.object({
  format: z.literal([2, WEIGHT_FORMAT]),
  finder: uNetSpec.optional(),
  mapper: uNetSpec.optional(),
  fittedOn: provenanceSchema.optional(),
});

export async function loadPart(part: Part, file = packagePath('models', `${part}.safetensors`)): Promise<UNetWeights> {
  const bytes = await readLimited(file, MAX_WEIGHT_FILE_BYTES);
  try {
    const { description, weights } = parseWeightFile(bytes);
    const parsed = partDescription.safeParse(description).data;
    const spec = parsed?.[part];
    if (spec === undefined) throw new Error('it does not describe one');
    const isOldMapper = part === 'mapper' && parsed?.format !== WEIGHT_FORMAT;
    return { spec, weights: isOldMapper ? upgradedMapper(weights) : weights, fittedOn: parsed?.fittedOn };
  } catch (error) {
    throw new InputError(`${file}: cannot read the ${TITLES[part]}: ${messageOf(error)}`, { cause: error });
  }
}
