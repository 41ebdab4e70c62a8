/** The scale of quality, and the advice that goes with a usable capture. */
import { clamp } from './plane.js';

/** Quality runs from 0 to 100 between these expected agreements with a good capture, in units of what impostors reach. */
const AGREEMENT_RANGE = [2, 10] as const;

/** Below this quality, genuine pairs begin to be rejected. */
const DOUBTFUL_QUALITY = 25;

/** A reference is used for years, so enrolment asks for more than a probe does. */
export const ENROLMENT_QUALITY = 10;

export function qualityOf(expectedAgreement: number): number {
  const [least, most] = AGREEMENT_RANGE;
  return Math.round(100 * clamp((expectedAgreement - least) / (most - least), 0, 1));
}

/** What to tell the person about a usable capture, or null if it is good. */
export function qualityAdvice(quality: number): string | null {
  return quality < DOUBTFUL_QUALITY
    ? 'Little of the veins shows. Make a fist, bare the back of the hand, check the focus, and keep the skin bright but not white.'
    : null;
}
