import type { ScoredImage, ScoreSet } from '../scores/score-set.js';

export interface Refusals {
  readonly refused: number;
  readonly total: number;
}

export interface FailureToAcquire {
  /** The share of probes that were refused. */
  readonly rate: number;
  readonly probes: Refusals;
  /** Failures to enrol. Where images are compared both ways, all count as probes. */
  readonly references: Refusals;
  /** Of both kinds. */
  readonly count: number;
  readonly refused: readonly { readonly key: string; readonly reason: string }[];
}

export function failureToAcquire(set: ScoreSet): FailureToAcquire {
  const { images } = set;
  const isProbe = new Uint8Array(images.length);
  for (const image of set.probes) isProbe[image] = 1;
  if (set.references.some((image) => isProbe[image])) isProbe.fill(1);
  const among = (some: readonly ScoredImage[]): Refusals => ({
    refused: some.filter(({ refusal }) => refusal).length,
    total: some.length,
  });
  const probes = among(images.filter((_, at) => isProbe[at]));
  const references = among(images.filter((_, at) => !isProbe[at]));
  const refused = images.flatMap(({ key, refusal }) => (refusal ? [{ key, reason: refusal }] : []));
  return { rate: probes.refused / probes.total, probes, references, count: refused.length, refused };
}
