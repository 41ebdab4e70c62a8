/** Impostors who have a pattern, against galleries in which only a few hands have it too. */
import { identityOf } from '../../research/datasets/labels.js';
import { pairAcross } from '../../research/datasets/protocols.js';
import { planExperiment, scoreSetOf } from '../../research/evaluation/experiment/experiment.js';
import type { ScoreSet } from '../../research/evaluation/scores/score-set.js';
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
  const [references, probes] = (await planExperiment(LABELLED[scene], 1)).datasets.map(({ rows }) => rows);
  const [plain] = (await planExperiment(LABELLED[PLAIN_SCENE], 1)).datasets;
  const withoutPattern = new Map(plain.rows.map((row) => [identityOf(row), row]));
  let attempts = 0;
  let matches = 0;
  for (const first of references.keys()) {
    const patterned = PATTERNED.map((offset) => references[(first + offset) % references.length]);
    const enrolled = references.map((row) => (patterned.includes(row) ? row : withoutPattern.get(identityOf(row))));
    const impostors = probes.filter((probe) => patterned.every(({ subject }) => subject !== probe.subject));
    const pairs = scoreSetOf(pairAcross(enrolled as typeof references, impostors));
    attempts += impostors.length;
    matches += matchingProbes(await scorer.withCohorts(await scorer.scoreAlone(pairs, 'full'), SAME_HAND));
  }
  record.figure('impostors who match one of three, %', (100 * matches) / attempts);
  record.row('Impostors with a pattern that 3 of 20 enrolled hands have', { match: outOf(matches, attempts) });
}
