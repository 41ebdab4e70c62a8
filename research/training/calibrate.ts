/** Measures how far impostors get under a model, and fits its calibration to that. */
import { identityOf } from '../datasets/labels.js';
import type { DatasetRow } from '../datasets/types.js';
import type { VeinPattern } from '../../src/graph/pattern.js';
import { InputError } from '../../src/util/errors.js';
import { fitCalibration, type ImpostorPair } from '../../src/match/calibration.js';
import type { Model } from '../../src/engine/model-file.js';
import { provenanceOf, seenInTraining } from '../../src/engine/provenance.js';
import type { Progress } from '../../src/util/progress.js';
import { Random } from '../../src/util/random.js';
import { HAND_STYLES } from '../synthetic/styles.js';
import type { RealPatterns } from './impostors.js';
import { inStage, type Run, upTo, withWorkers, workerCount } from './workers.js';

/** Fewer hands say too little about how alike two strangers can be. */
export const LEAST_HANDS = 10;

export interface CalibrationPlan {
  /** The most impostor pairs to score for each kind of capture. */
  readonly pairs: number;
  /** Whether degraded copies count as a kind, and how many hands of each synthetic sensor do. */
  readonly degraded: boolean;
  readonly syntheticHands: number;
}

export interface Calibrated {
  readonly model: Model;
  readonly hands: number;
  /** People who were left out because the weights were fitted on them. */
  readonly fittedPeople: number;
  /** Of all kinds together. */
  readonly pairs: number;
}

interface Member {
  readonly person: string;
  readonly hand: string;
  readonly mirrored: boolean;
  readonly pattern: VeinPattern | undefined;
}

/** Two mirror images would only repeat the pair of their originals, and nobody can present a mirror of their own hands. */
function areStrangers(a: Member, b: Member): boolean {
  return a.mirrored || b.mirrored ? a.mirrored !== b.mirrored && a.person !== b.person : a.hand !== b.hand;
}

async function scoreStrangers(
  run: Run,
  kind: string,
  group: readonly Member[],
  most: number,
  progress?: Progress,
): Promise<ImpostorPair[]> {
  const members = await Promise.all(
    group.flatMap(({ pattern, ...member }) =>
      pattern === undefined ? [] : [run('template', pattern).then((template) => ({ ...member, pattern, template }))],
    ),
  );
  const strangersOf = (k: number): typeof members =>
    members.slice(0, k).filter((other) => areStrangers(members[k], other));
  const share = most / members.reduce((sum, _, k) => sum + strangersOf(k).length, 0);
  const scored = await inStage(`Scoring ${kind} impostors`, progress, members, async (probe, k) => {
    const random = new Random('impostors', kind, k);
    const strangers = strangersOf(k);
    const others = random.shuffled(strangers).slice(0, Math.ceil(share * strangers.length));
    const evidence = await run(
      'evidence',
      probe.template,
      others.map(({ template }) => template),
    );
    return others.map((other, i) => ({
      evidence: evidence[i],
      hands: JSON.stringify([probe.mirrored || other.mirrored, ...[probe.hand, other.hand].sort()]),
    }));
  });
  return scored.flat();
}

/** The same weights, and so the same model id, with a calibration fitted on these rows. */
export function calibrateOn(
  model: Model,
  rows: readonly DatasetRow[],
  plan: CalibrationPlan,
  progress?: Progress,
): Promise<Calibrated> {
  return withWorkers({ model }, workerCount(), async (run) => {
    const read = await inStage('Reading captures', progress, rows, async (row) => ({
      row,
      ...(await run('realPatterns', row.path, plan.degraded)),
    }));
    const fitted = new Set(
      read
        .filter((image) => seenInTraining({ trainedOn: model.fittedOn }, image) === 'pixels')
        .map(({ row }) => row.subject),
    );
    const unseen = read.filter(({ row }) => !fitted.has(row.subject));
    const hands = new Set(unseen.filter(({ clean }) => clean[0] !== undefined).map(({ row }) => identityOf(row))).size;
    if (hands < LEAST_HANDS) {
      throw new InputError(
        `Calibration needs usable captures of ${LEAST_HANDS} hands that the weights were not fitted on, and has ${hands}.`,
      );
    }
    const real = (pick: (image: RealPatterns) => RealPatterns['clean']): Member[] =>
      unseen.flatMap((image) =>
        pick(image).map((pattern, way) => ({
          person: image.row.subject,
          hand: identityOf(image.row),
          mirrored: way === 1,
          pattern,
        })),
      );
    const groups = new Map([['real', real(({ clean }) => clean)]]);
    if (plan.degraded)
      groups.set(
        'degraded',
        real(({ degraded }) => degraded),
      );
    for (const style of plan.syntheticHands > 0 ? HAND_STYLES : []) {
      const draw = async (number: number): Promise<Member> => ({
        person: `${number}`,
        hand: `${number}`,
        mirrored: false,
        pattern: await run('syntheticPattern', number, style),
      });
      groups.set(
        `synthetic ${style}`,
        await inStage(`Drawing ${style} hands`, progress, upTo(plan.syntheticHands), draw),
      );
    }
    const scored: ImpostorPair[][] = [];
    for (const [kind, group] of groups) scored.push(await scoreStrangers(run, kind, group, plan.pairs, progress));
    return {
      model: { ...model, calibration: fitCalibration(scored), calibratedOn: provenanceOf(unseen) },
      hands,
      fittedPeople: fitted.size,
      pairs: scored.flat().length,
    };
  });
}
