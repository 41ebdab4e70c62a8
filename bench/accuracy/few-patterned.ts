/** Impostors who have a pattern, against galleries in which only a few hands have it too. */
import { planExperiment } from '../../research/evaluation/experiment/experiment.js';
import { ScoreSet } from '../../research/evaluation/scores/score-set.js';
import type { Scorer } from '../../research/evaluation/scoring/scoring.js';
import { SAME_HAND } from '../../verify/hand-score.js';
import { outOf, type Recorder } from './findings.js';
import { LABELLED } from './sets.js';

/** Each hand in turn has the pattern, with the hands this many places after it. */
const PATTERNED = [0, 1, 7];

/** The same hands with no pattern. */
const PLAIN_SCENE = 'guided';

/** The probes that pass against any reference of another person. */
function matchingProbes(set: ScoreSet): number {
  return new Set(set.probes.filter((_, pair) => set.scores[pair] >= SAME_HAND && !set.isGenuine(pair))).size;
}

export async function measureFewPatterned(scorer: Scorer, scene: string, record: Recorder): Promise<void> {
  const [{ set }, { set: plain }] = await Promise.all(
    [scene, PLAIN_SCENE].map((name) => planExperiment(LABELLED[name], 1)),
  );
  const images = [...set.images, ...plain.images];
  const references = [...new Set(set.references)];
  const withoutPattern = (image: number): number =>
    set.images.length + (plain.references.find((other) => plain.images[other].id === images[image].id) as number);
  let attempts = 0;
  let matches = 0;
  for (const first of references.keys()) {
    const patterned = PATTERNED.map((offset) => references[(first + offset) % references.length]);
    const enrolled = references.map((image) => (patterned.includes(image) ? image : withoutPattern(image)));
    const probes = [...new Set(set.probes)].filter((probe) =>
      patterned.every((image) => set.personOf[image] !== set.personOf[probe]),
    );
    const pairs = new ScoreSet(
      images,
      Uint32Array.from(probes.flatMap((probe) => enrolled.map(() => probe))),
      Uint32Array.from(probes.flatMap(() => enrolled)),
      new Float64Array(probes.length * enrolled.length),
    );
    attempts += probes.length;
    matches += matchingProbes(await scorer.withCohorts(await scorer.scoreAlone(pairs, 'full'), SAME_HAND));
  }
  record.figure('impostors who match one of three, %', (100 * matches) / attempts);
  record.row('Impostors with a pattern that 3 of 20 enrolled hands have', { match: outOf(matches, attempts) });
}
