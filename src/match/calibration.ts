/** From a raw score to a score: −10·log10 of the share of impostor pairs that reach it. */
import { z } from 'zod';
import { levelModel, SCORING_VERSION } from './raw-score.js';

export const calibrationSchema = z.object({
  scoring: z.literal(SCORING_VERSION),
  level: levelModel,
  /** [raw score, score], both rising. Scores lie on the straight lines between them, and on the last one beyond. */
  knots: z
    .array(z.tuple([z.number(), z.number()]))
    .min(2)
    .refine((knots) => knots.every((knot, k) => k === 0 || (knot[0] > knots[k - 1][0] && knot[1] > knots[k - 1][1]))),
  measuredUpTo: z.number(),
});

export type Calibration = z.infer<typeof calibrationSchema>;

/** What turns a raw score into a score, and back. */
export type Scale = Pick<Calibration, 'knots'>;

function alongKnots({ knots }: Scale, value: number, from: 0 | 1): number {
  let k = 1;
  while (k < knots.length - 1 && knots[k][from] < value) k++;
  const [low, high] = knots.slice(k - 1);
  const to = 1 - from;
  return Math.max(0, low[to] + ((value - low[from]) * (high[to] - low[to])) / (high[from] - low[from]));
}

export const scoreOf = (scale: Scale, raw: number): number => alongKnots(scale, raw, 0);

export const rawScoreAt = (scale: Scale, score: number): number => alongKnots(scale, score, 1);
