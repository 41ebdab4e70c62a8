/** From a comparison's evidence to a score: −10·log10 of the share of impostor pairs that reach it. */
import { z } from 'zod';
import { InputError } from '../util/errors.js';
import { fmrOfScore, scoreOfFmr } from './score.js';

export const calibrationSchema = z.object({
  /** [evidence, score], both rising. Scores lie on the straight lines between them, and on the last one beyond. */
  knots: z
    .array(z.tuple([z.number(), z.number()]))
    .min(2)
    .refine((knots) => knots.every((knot, k) => k === 0 || (knot[0] > knots[k - 1][0] && knot[1] > knots[k - 1][1]))),
  measuredUpTo: z.number(),
});

export type Calibration = z.infer<typeof calibrationSchema>;

export function scoreOf({ knots }: Calibration, evidence: number): number {
  let k = 1;
  while (k < knots.length - 1 && knots[k][0] < evidence) k++;
  const [[fromEvidence, fromScore], [toEvidence, toScore]] = [knots[k - 1], knots[k]];
  return Math.max(0, fromScore + ((evidence - fromEvidence) * (toScore - fromScore)) / (toEvidence - fromEvidence));
}

export interface ImpostorPair {
  readonly evidence: number;
  /** Equal for all pairs of the same two hands, which are far from independent. */
  readonly hands: string;
}

const KNOT_SCORES = [0.5, 1.5, 3, 5, 7.5, 10, 12.5, 15, 17.5, 20, 25, 30, 35, 40, 45, 50, 60, 80, 100, 120];

/** A rate counts as measured while this many different pairs of hands reach it (the rule of 30 in ISO/IEC 19795-1). */
const LEAST_COUNT = 30;

/** The tail is fitted to this share of the pairs, the highest. On real hands it is exponential from about 10% on. */
const TAIL_SHARE = 0.05;

/** The fitted tail is widened by this many standard errors: a one-sided 95% bound. */
const TAIL_CAUTION = 1.645;

const LEAST_PAIRS = 10 * LEAST_COUNT;

interface Curve {
  /** The evidence that impostors reach at a score. */
  at(score: number): number;
  readonly measuredUpTo: number;
}

const distinctHands = (pairs: readonly ImpostorPair[]): number => new Set(pairs.map(({ hands }) => hands)).size;

/** Counted while many pairs reach it, and from there on an exponential tail. */
function evidenceCurve(pairs: readonly ImpostorPair[]): Curve {
  if (pairs.length < LEAST_PAIRS || distinctHands(pairs) <= LEAST_COUNT) {
    throw new InputError(
      `Calibration needs at least ${LEAST_PAIRS} pairs of captures of different hands. Give more people.`,
    );
  }
  const ranked = pairs.toSorted((a, b) => b.evidence - a.evidence);
  const seen = new Set<string>();
  const lastCounted = ranked.findIndex(({ hands }) => seen.add(hands).size > LEAST_COUNT);
  const tail = ranked.slice(0, Math.max(lastCounted, Math.round(TAIL_SHARE * ranked.length)));
  const meanExcess = tail.reduce((sum, { evidence }) => sum + evidence - ranked[tail.length].evidence, 0) / tail.length;
  const evidenceAScore = (meanExcess * (1 + TAIL_CAUTION / Math.sqrt(distinctHands(tail))) * Math.LN10) / 10;
  const scoreAt = (rank: number): number => scoreOfFmr(rank / ranked.length);
  const onwardsFrom = (rank: number, score: number): number =>
    ranked[rank].evidence + (score - scoreAt(rank)) * evidenceAScore;
  return {
    measuredUpTo: scoreAt(lastCounted),
    at: (score) =>
      score <= scoreAt(lastCounted)
        ? ranked[Math.floor(fmrOfScore(score) * ranked.length)].evidence
        : Math.max(onwardsFrom(tail.length, score), onwardsFrom(lastCounted, score)),
  };
}

/** Each group holds the impostor pairs of one kind of capture. At every score, the worst kind sets the evidence. */
export function fitCalibration(groups: readonly (readonly ImpostorPair[])[]): Calibration {
  const curves = groups.map(evidenceCurve);
  const knots: [number, number][] = [[0, 0]];
  for (const score of KNOT_SCORES) {
    const evidence = Math.max(...curves.map((curve) => curve.at(score)));
    if (evidence > knots[knots.length - 1][0]) knots.push([evidence, score]);
  }
  if (knots.length < 2) throw new InputError('No two hands could be aligned, so there is nothing to calibrate on.');
  return { knots, measuredUpTo: Math.floor(Math.min(...curves.map(({ measuredUpTo }) => measuredUpTo))) };
}
