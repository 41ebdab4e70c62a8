/** The models that earlier releases shipped, calibrated anew for today's score, so that copies of their files still work. */
import { readFileSync } from 'node:fs';
import { type Calibration, calibrationSchema } from '../match/calibration.js';
import { digestOf } from '../network/weight-file.js';
import type { Weights } from '../network/weights.js';
import { packagePath } from '../util/package.js';

/** Covers the old calibration too: one that a site fitted is never swapped for a general one. */
function releaseKey({ knots }: Record<string, unknown>, weights: Weights): string {
  return digestOf(JSON.stringify(knots ?? null), weights);
}

export function calibrationOfReleased(old: Record<string, unknown>, weights: Weights): Calibration | undefined {
  const known: unknown = JSON.parse(readFileSync(packagePath('models', 'released-calibrations.json'), 'utf8'));
  return calibrationSchema.safeParse(Object(known)[releaseKey(old, weights)]).data;
}
