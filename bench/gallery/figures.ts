import { mean } from 'simple-statistics';
import { cosine } from '../../research/evaluation/scoring.js';
import { SHORTLIST_HANDS } from '../../verify/limits.js';

export interface Enrolled {
  readonly identity: string;
  readonly embedding: Float32Array;
}

/** The shortlist that comparing the probe with every embedding gives. */
export function exactShortlist(probe: Float32Array, enrolled: readonly Enrolled[]): string[] {
  const similarities = Float64Array.from(enrolled, ({ embedding }) => cosine(probe, embedding));
  const least = similarities.toSorted().at(-Math.min(SHORTLIST_HANDS, enrolled.length)) ?? 0;
  return enrolled.filter((_, i) => similarities[i] >= least).map(({ identity }) => identity);
}

/** The share of the exact shortlists that the index found. */
export function recallOf(found: readonly string[][], exact: readonly string[][]): number {
  return mean(exact.flatMap((identities, i) => identities.map((identity) => Number(found[i].includes(identity)))));
}
