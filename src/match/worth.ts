/**
 * What agreement between two patterns is worth, beside 1 for two clear captures. The constants were chosen on training
 * people and synthetic hands, so that impostors of every kind of capture reach about equally far.
 */
import type { VeinPattern } from '../graph/pattern.js';
import { ramp } from '../image/plane.js';

const FINE_POWER = 1.3;

/** Clear captures of real hands have a fineness from this up, with no more chance agreement at one end than the other. */
const COARSEST_USUAL = 0.8;

/** Noise hides chance agreement as well as true agreement: from the first quality down to the second, up to this share. */
const NOISY = { quality: [55, 25], gain: 0.12 } as const;

export function worthOf(a: VeinPattern, b: VeinPattern): number {
  const fineness = Math.sqrt(a.fineness * b.fineness);
  const ofPattern = fineness > 1 ? fineness ** FINE_POWER : Math.min(1, fineness / COARSEST_USUAL);
  return ofPattern * (1 + NOISY.gain * ramp(Math.min(a.quality, b.quality), ...NOISY.quality));
}

/** Real hands have at least about this many nodes. */
const FEWEST_USUAL_NODES = 36;

/** A warp can lay one or two veins on almost any others, so what sparser graphs are worth falls steeply from 1. */
export function sparsityFactor(a: VeinPattern, b: VeinPattern): number {
  return Math.min(1, Math.sqrt(a.graph.x.length * b.graph.x.length) / FEWEST_USUAL_NODES) ** 3;
}
