/** From a raw score to a score: −10·log10 of the share of impostor pairs that reach it. */
import { z } from 'zod';
import { scoreConstants, SCORING_VERSION } from './raw-score.js';

export const calibrationSchema = z.object({
  scoring: z.literal(SCORING_VERSION),
  constants: scoreConstants,
  /** [raw score, score], both rising. Scores lie on the straight lines between them, and on the last one beyond. */
  knots: z
    .array(z.tuple([z.number(), z.number()]))
    .min(2)
    .refine((knots) => knots.every((knot, k) => k === 0 || (knot[0] > knots[k - 1][0] && knot[1] > knots[k - 1][1]))),
  measuredUpTo: z.number(),
});

export type Calibration = z.infer<typeof calibrationSchema>;

export function scoreOf({ knots }: Pick<Calibration, 'knots'>, raw: number): number {
  let k = 1;
  while (k < knots.length - 1 && knots[k][0] < raw) k++;
  const [[fromRaw, fromScore], [toRaw, toScore]] = [knots[k - 1], knots[k]];
  return Math.max(0, fromScore + ((raw - fromRaw) * (toScore - fromScore)) / (toRaw - fromRaw));
}
