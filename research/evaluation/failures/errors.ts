// The pairs that go wrong at one threshold, listed in full and counted by person.
import { median } from 'simple-statistics';
import { personOf } from '../../datasets/labels.js';
import { formatRow } from '../../datasets/table.js';
import type { NominalPoint, Verification } from '../figures/verification.js';
import type { ScoredImage, ScoreSet } from '../scores/score-set.js';
import { chunksOf } from '../scores/score-writer.js';
import type { FailureToAcquire } from './refusals.js';

const LISTED_PEOPLE = 10;

const HEADER =
  'error,probe_key,probe_subject_id,probe_quality,bio_ref_key,bio_ref_subject_id,bio_ref_quality,score,threshold,reason\n';

export interface FailingPerson {
  readonly subject: string;
  readonly genuinePairs: number;
  /** With the pairs that have a refused capture. */
  readonly falseRejections: number;
  /** As the probe or as the reference. */
  readonly falseMatches: number;
  readonly images: number;
  readonly refusedImages: number;
  readonly medianQuality: number | null;
}

type Thresholds = Pick<Verification, 'eerThreshold'> & { readonly atDefaultThreshold: NominalPoint | null };

/** The default threshold; or for scores that have none, the equal-error threshold. NaN if there is neither. */
export const errorThresholdOf = (system: Thresholds): number =>
  system.atDefaultThreshold?.threshold ?? system.eerThreshold;

/** The text of `errors.csv`: a row for each refused image, and then for each pair that was decided wrongly. */
export function* errorsAsCsv(
  set: ScoreSet,
  system: Thresholds & { failureToAcquire: FailureToAcquire },
): Generator<string> {
  const threshold = errorThresholdOf(system);
  const cells = set.images.map(({ key, id, quality }) => `${formatRow([key, id])},${quality ?? ''}`);
  // A score file cannot tell the reasons, but an evaluation's metrics can.
  const reasons = new Map(system.failureToAcquire.refused.map(({ key, reason }) => [key, reason]));
  const probes = new Set(set.probes);
  yield HEADER;
  for (const [image, { key, refusal }] of set.images.entries()) {
    if (!refusal) continue;
    const sides = probes.has(image) ? `${cells[image]},,,` : `,,,${cells[image]}`;
    yield `refusal,${sides},,,${formatRow([reasons.get(key) ?? refusal])}\n`;
  }
  yield* chunksOf(set, (probe, reference, score) => {
    const isGenuine = set.handOf[probe] === set.handOf[reference];
    if (!(isGenuine ? score < threshold : score >= threshold)) return '';
    return `false ${isGenuine ? 'non-match' : 'match'},${cells[probe]},${cells[reference]},${score},${threshold},\n`;
  });
}

/** The people with the most false rejections and false matches together, worst first. */
export function failingPeople(set: ScoreSet, threshold: number): FailingPerson[] {
  const people = Array.from({ length: set.people }, () => ({
    own: [] as ScoredImage[],
    counts: { genuinePairs: 0, falseRejections: 0, falseMatches: 0 },
  }));
  set.images.forEach((image, at) => people[set.personOf[at]].own.push(image));
  set.trials()((score, isGenuine, person, other) => {
    const { counts } = people[person];
    if (isGenuine) {
      counts.genuinePairs++;
      if (Number.isNaN(score) || score < threshold) counts.falseRejections++;
    } else if (score >= threshold) {
      counts.falseMatches++;
      if (other !== person) people[other].counts.falseMatches++;
    }
  });
  const errors = ({ counts }: (typeof people)[number]): number => counts.falseRejections + counts.falseMatches;
  return people
    .filter((person) => errors(person) > 0)
    .sort((a, b) => errors(b) - errors(a))
    .slice(0, LISTED_PEOPLE)
    .map(({ own, counts }) => {
      const qualities = own.flatMap(({ quality }) => quality ?? []);
      return {
        subject: personOf(own[0].id),
        ...counts,
        images: own.length,
        refusedImages: own.filter(({ refusal }) => refusal).length,
        medianQuality: qualities.length > 0 ? median(qualities) : null,
      };
    });
}
