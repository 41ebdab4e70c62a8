/** Measures how far impostors get under a model, and fits its calibration to that. */
import { loadModel, type Model, type StoredModel } from '../../../src/engine/model-file.js';
import { type SeenImage, seenInTraining } from '../../../src/engine/provenance.js';
import { provenanceOf } from '../saving.js';
import type { Calibration, Scale } from '../../../src/match/calibration.js';
import { SCORING_VERSION } from '../../../src/match/raw-score.js';
import { InputError } from '../../../src/util/errors.js';
import type { Progress } from '../../../src/util/progress.js';
import type { DatasetRow } from '../../datasets/types.js';
import { rowsByHand } from '../material.js';
import { inStage, upTo, withWorkers, workerCount } from '../workers.js';
import { SYNTHETIC_KINDS } from './captures.js';
import { fitLevel, scoresAsUnseen, scoresUnder } from './level.js';
import { type MeasuredPair, measurePairs, type Member } from './pairs.js';
import { fitKnots, type ImpostorPair, LEAST_PAIRS, tightenKnots } from './tail.js';

/** Fewer hands say too little about how alike two impostors can be. A model that is calibrated already needs fewer. */
export const LEAST_HANDS = { uncalibrated: 10, calibrated: 4 };

/** With fewer people the raw score keeps its model of the level, and the scale can only become stricter. */
export const PEOPLE_TO_REFIT = 40;

/** Of the number of real impostor pairs, those of each other kind. */
const PAIR_SHARES = { real: 1, degraded: 0.6, fused: 0.5, synthetic: 0.1 };

/** The synthetic hands are calibrated as one kind. */
const groupOf = (kind: Member['kind']): keyof typeof PAIR_SHARES =>
  kind === 'real' || kind === 'degraded' || kind === 'fused' ? kind : 'synthetic';

export interface CalibrationPlan {
  /** The most impostor pairs of real captures to score. */
  readonly pairs: number;
  /** Whether degraded copies count as a kind, and how many hands of each synthetic kind do. */
  readonly degraded: boolean;
  readonly syntheticHands: number;
  /** Whether people whom the weights were fitted on take part. */
  readonly everyone: boolean;
  /** Use the plain vein map in place of the learned one, for an ablation. */
  readonly plain?: boolean;
}

export interface Calibrated {
  readonly model: Model;
  readonly hands: number;
  /** People who were left out because the weights were fitted on them. */
  readonly fittedPeople: number;
  /** Impostor pairs of all kinds together. */
  readonly pairs: number;
}

export interface Measured extends Pick<Calibrated, 'hands' | 'fittedPeople'> {
  /** The people, by the numbers that the pairs give them. */
  readonly subjects: readonly string[];
  /** Those of them whom the weights were not fitted on. */
  readonly unseen: readonly string[];
  readonly seen: readonly SeenImage[];
  readonly impostors: readonly MeasuredPair[];
}

export function measureOn(
  model: StoredModel,
  rows: readonly DatasetRow[],
  plan: CalibrationPlan,
  progress?: Progress,
): Promise<Measured> {
  return withWorkers({ model, plain: plan.plain }, workerCount(), async (run) => {
    const read = await inStage('Reading captures', progress, rowsByHand(rows), async (own) => {
      const files = own.map(({ path }) => path);
      return { ...own[0], ...(await run('realCaptures', files, plan.degraded)) };
    });
    const isFitted = (image: SeenImage): boolean => seenInTraining({ trainedOn: model.fittedOn }, image) !== null;
    const fitted = new Set(read.filter(({ seen }) => seen.some(isFitted)).map(({ subject }) => subject));
    const admitted = read.filter(({ subject }) => plan.everyone || !fitted.has(subject));
    const used = admitted.filter(({ captures }) => captures.length > 0);
    const people = [...new Set(used.map(({ subject }) => subject))];
    const members = used.flatMap(({ subject, hand: side, captures }, hand) =>
      captures.map((capture): Member => ({
        ...capture,
        person: people.indexOf(subject),
        hand,
        side,
        fitted: fitted.has(subject),
      })),
    );
    for (const kind of SYNTHETIC_KINDS) {
      const drawn = await inStage(`Drawing ${kind} hands`, progress, upTo(plan.syntheticHands), (number) =>
        run('syntheticCaptures', number, kind),
      );
      for (const capture of drawn.flat())
        members.push({ ...capture, person: members.length, hand: members.length, side: 'right', fitted: false });
    }
    const impostors: MeasuredPair[][] = [];
    for (const kind of new Set(members.map((member) => member.kind)))
      impostors.push(await measurePairs(run, members, kind, PAIR_SHARES[groupOf(kind)] * plan.pairs, progress));
    return {
      impostors: impostors.flat(),
      seen: used.flatMap(({ seen }) => seen),
      hands: used.length,
      subjects: people,
      unseen: people.filter((subject) => !fitted.has(subject)),
      fittedPeople: plan.everyone ? 0 : fitted.size,
    };
  });
}

/**
 * The tail is exponential in this power of the raw score. Chance correlations are normal, which would make it 2, but
 * look-alikes gain support too: with 2, degraded captures of the training people exceed the nominal rate.
 */
const TAIL_POWER = 1.75;

const raised = <Fitted extends Scale>(scale: Fitted, power: number): Fitted => ({
  ...scale,
  knots: scale.knots.map(([raw, score]) => [raw ** power, score]),
});

/** Real captures come first. A kind that is made from them may be too small to fit, and is then left out. */
function byKind(impostors: readonly MeasuredPair[], scores: readonly number[]): ImpostorPair[][] {
  return [...new Set(impostors.map(({ kind }) => groupOf(kind)))]
    .map((group) =>
      impostors.flatMap((pair, k) => (groupOf(pair.kind) === group ? { ...pair, raw: scores[k] ** TAIL_POWER } : [])),
    )
    .filter((pairs, k) => k === 0 || pairs.length >= 2 * LEAST_PAIRS);
}

export const canRefit = ({ subjects }: Measured): boolean => subjects.length >= PEOPLE_TO_REFIT;

/** A new calibration if there are people enough; or else the model's own, or the shipped one, made stricter if need be. */
export async function calibrationFor(
  model: StoredModel,
  measured: Measured,
  refit = canRefit(measured),
): Promise<Calibration> {
  const { impostors } = measured;
  if (refit) {
    const level = fitLevel(impostors);
    const scale = fitKnots(byKind(impostors, scoresAsUnseen(level, impostors)));
    return { scoring: SCORING_VERSION, level, ...raised(scale, 1 / TAIL_POWER) };
  }
  const prior = model.calibration ?? (await loadModel()).calibration;
  const scale = tightenKnots(raised(prior, TAIL_POWER), byKind(impostors, scoresUnder(prior.level, impostors)));
  return { ...prior, ...raised(scale, 1 / TAIL_POWER) };
}

/** The same weights, and so the same model id, with a calibration fitted on what was measured. */
export async function fitCalibration(
  model: StoredModel,
  measured: Measured,
  refit = canRefit(measured),
): Promise<Calibrated> {
  const { impostors, hands, fittedPeople, seen } = measured;
  const least = LEAST_HANDS[model.calibration ? 'calibrated' : 'uncalibrated'];
  if (hands < least) {
    throw new InputError(
      `Calibration needs usable captures of ${least} hands that the weights were not fitted on, and has ${hands}.`,
    );
  }
  const calibration = await calibrationFor(model, measured, refit);
  const calibratedOn = refit ? provenanceOf(seen) : provenanceOf(seen, model.calibratedOn);
  return { model: { ...model, calibration, calibratedOn }, hands, fittedPeople, pairs: impostors.length };
}
