import type { Comparison, Recogniser, Template } from '../../src/engine/types.js';
import type { ScoreSet } from './score-set.js';
import type { Extractions } from './extraction.js';
import type { SearchPlan } from './searches.js';
import { fmrOfScore } from '../../src/match/score.js';

/** An experiment whose pairs have been scored. */
export interface Scored {
  readonly set: ScoreSet;
  readonly plan: SearchPlan;
  readonly extractions: Extractions;
  readonly recogniser: Recogniser;
}

/** A gallery hands back copies of its templates, so they are known by their embeddings. */
const nameOf = ({ embedding }: Template): string =>
  Buffer.from(embedding.buffer, embedding.byteOffset, embedding.byteLength).toString('latin1');

/** A search uses a comparison's score and nothing else of it. */
const comparisonOf = (score: number): Comparison => ({
  score,
  fmr: fmrOfScore(score),
  evidence: NaN,
  pairs: [],
  rotation: NaN,
});

/** A recogniser that answers from the scores already computed, and compares only what they lack. */
export function recalling({ set, plan, extractions, recogniser }: Scored): Recogniser {
  const names = extractions.map((extraction) => extraction && nameOf(extraction.template));
  const probes = new Map(plan.probes.map((probe) => [names[probe], probe]));
  return {
    ...recogniser,
    close: async () => {},
    async compare(template, references) {
      const probe = probes.get(nameOf(template));
      // The matcher need not be symmetric, so a pair that was scored the other way round does not count.
      const pairs = probe === undefined ? [] : [...plan.pairsOf(probe)].filter((pair) => set.probes[pair] === probe);
      const known = new Map(pairs.map((pair) => [names[set.references[pair]], set.scores[pair]]));
      const scores = references.map((reference) => known.get(nameOf(reference)));
      return scores.every((score) => score !== undefined)
        ? scores.map(comparisonOf)
        : recogniser.compare(template, references);
    },
  };
}
