/** What a hand in a training scene wears. Lengths are in radii, along the arm and across it. */
import { ramp } from '../../src/image/plane.js';
import type { Random } from '../random.js';
import { clothOf, type Coverings, type Field, inkOf } from '../synthetic/coverings.js';
import { KNITTED_PATTERNS, softPattern, TRAINED_PATTERNS } from '../synthetic/shadows.js';

export const FINDER_PATTERNS = [...TRAINED_PATTERNS, ...KNITTED_PATTERNS];

/** Sleeves, watches and rings: the share of a point that one covers. */
export function wornThings(random: Random): (along: number, across: number, skin: number) => number {
  const cuff = random.chance(0.55) ? random.between(random.chance(0.15) ? 0.5 : 1, 2.3) : Infinity;
  const halfWidth = random.between(0.75, 1.7);
  const slant = random.normal(0.15);
  const offset = random.normal(0.12);
  // Wide, slow folds make a sleeve bulge as a fist does.
  const folds = { depth: random.next() * 0.22, pace: random.logBetween(1.2, 12), phase: random.between(0, 7) };
  const watch = random.chance(0.2) ? random.between(1.3, 1.9) : Infinity;
  const strap = random.between(0.05, 0.22);
  const face = random.chance(0.6) ? random.between(0.3, 0.55) : 0;
  const ring = random.chance(0.2) ? random.normal(0.5) : Infinity;
  return (along, across, skin) => {
    if (along < 0.2) return Math.abs(along + 1.6) < 0.08 && Math.abs(across - ring) < 0.25 ? skin : 0;
    const edge = halfWidth + folds.depth * Math.sin(folds.phase + folds.pace * along) - Math.abs(across - offset);
    const sleeve = Math.min(along - cuff - slant * across, edge);
    const dial = face - Math.sqrt((along - watch) ** 2 + across ** 2);
    const band = Math.abs(along - watch - slant * across) < strap ? skin : 0;
    return Math.max(ramp(Math.max(sleeve, dial), 0, 0.05), band);
  };
}

/** The light that cloth sends back, beside the skin's 1. Most dyes are as bright as skin in the near infrared. */
export function wornCloth(coverings: Coverings, random: Random): Field {
  const weave = clothOf(coverings, 1, random.logBetween(0.06, 0.7), random);
  const creases = random.chance(0.3) ? softPattern(random.pick(['loops', 'waves', 'spokes']), 1.5, random) : () => 1;
  const level = random.chance(0.65) ? random.between(0.65, 1.35) : random.logBetween(0.1, 1.8);
  const rounding = random.pick([0, random.next()]);
  return (along, across) =>
    (level * weave(along, across) * creases(along, across)) / (1 + rounding * across * across * across * across);
}

/** Ink, a shadow or a glove, as a factor on the skin's light. The finder must still see the hand, so that advice can name them. */
export function skinMarks(coverings: Coverings, random: Random): { glove: boolean; shade: Field } {
  const depth = random.logBetween(0.15, 0.9);
  if (random.chance(0.03)) return { glove: true, shade: clothOf(coverings, 1, 0.4 * depth, random) };
  if (random.chance(0.04)) return { glove: false, shade: softPattern(random.pick(FINDER_PATTERNS), 1, random) };
  if (random.chance(0.88)) return { glove: false, shade: () => 1 };
  const ink = inkOf(coverings, 1, random);
  return { glove: random.chance(0.1), shade: (u, v) => 1 - depth * ink(u, v) };
}
