/** What a hand in a training scene wears. Lengths are in radii, along the arm and across it. */
import { ramp, sampleAt } from '../../src/image/plane.js';
import type { Random } from '../../src/util/random.js';
import { INK_SIDE } from '../synthetic/ink.js';
import { type Coverings, tiled } from './backgrounds.js';

/** Sleeves, watches and rings: the share of a point that one covers. */
export function wornThings(random: Random): (along: number, across: number, skin: number) => number {
  const cuff = random.chance(0.55) ? random.between(random.chance(0.15) ? 0.5 : 1, 2.3) : Infinity;
  const [halfWidth, slant, offset] = [random.between(0.75, 1.7), random.normal(0.15), random.normal(0.12)];
  const [folds, pace, phase] = [random.next() * 0.12, random.between(2, 12), random.between(0, 7)];
  const [watch, strap] = [random.chance(0.2) ? random.between(1.3, 1.9) : Infinity, random.between(0.05, 0.22)];
  const [face, ring] = [
    random.chance(0.6) ? random.between(0.3, 0.55) : 0,
    random.chance(0.2) ? random.normal(0.5) : 9,
  ];
  return (along, across, skin) => {
    if (along < 0.2) return Math.abs(along + 1.6) < 0.08 && Math.abs(across - ring) < 0.25 ? skin : 0;
    const edge = halfWidth + folds * Math.sin(phase + pace * along) - Math.abs(across - offset);
    const sleeve = Math.min(along - cuff - slant * across, edge);
    const dial = face - Math.sqrt((along - watch) ** 2 + across ** 2);
    const band = Math.abs(along - watch - slant * across) < strap ? skin : 0;
    return Math.max(ramp(Math.max(sleeve, dial), 0, 0.05), band);
  };
}

/** The light that cloth sends back, beside the skin's 1. Most dyes are as bright as skin in the near infrared. */
export function wornCloth({ fabrics }: Coverings, random: Random): (along: number, across: number) => number {
  const pattern = tiled(random.pick(fabrics), random.logBetween(18, 80), random);
  const level = random.chance(0.65) ? random.between(0.65, 1.35) : random.logBetween(0.1, 1.8);
  const [contrast, rounding] = [random.logBetween(0.06, 0.7), random.pick([0, random.next()])];
  return (along, across) =>
    (level * (1 - contrast * (1 - pattern(along, across)))) / (1 + rounding * across * across * across * across);
}

/** Ink or a glove, as a factor on the skin's light. The finder must still see the hand, so that advice can name them. */
export function skinMarks(
  { inks, fabrics }: Coverings,
  random: Random,
): { glove: boolean; shade(u: number, v: number): number } {
  const depth = random.logBetween(0.15, 0.9);
  if (random.chance(0.03)) {
    const pattern = tiled(random.pick(fabrics), random.logBetween(25, 80), random);
    return { glove: true, shade: (u, v) => 1 - 0.4 * depth * (1 - pattern(u, v)) };
  }
  if (random.chance(0.88)) return { glove: false, shade: () => 1 };
  const [ink, zoom, middle] = [random.pick(inks), random.between(70, 120), INK_SIDE / 2];
  return {
    glove: random.chance(0.1),
    shade: (u, v) => 1 - (depth * sampleAt(ink, middle + zoom * u, middle + zoom * v)) / 255,
  };
}
