/** Training material: vein maps of one hand, each with the warp that takes it to the hand's own coordinates. */
import { examine, type Stages, stagesIfUsable } from '../../src/engine/extract.js';
import type { Engine } from '../../src/engine/local.js';
import type { Maps } from '../../src/graph/hand-axes.js';
import type { VeinPattern } from '../../src/graph/pattern.js';
import { UnusableCaptureError } from '../../src/util/errors.js';
import { decodeImage } from '../../src/image/decode.js';
import { FRAME_CENTRE, HAND_RADIUS, onSensor } from '../../src/image/map-grid.js';
import type { Plane, Point } from '../../src/image/plane.js';
import { checkGeometry } from '../../src/match/geometric-check.js';
import { applyWarp, type Warp, warpThrough } from '../../src/match/warp.js';
import { fingerprintOf, type SeenImage } from '../../src/engine/provenance.js';
import { Random } from '../random.js';
import { renderCapture } from '../synthetic/capture.js';
import { degrade } from '../synthetic/degrade.js';
import type { HandStyle } from '../synthetic/styles.js';
import { patchScores, plainPatches } from './patch-scores.js';

export interface View extends Maps {
  /** Two nodes in two views are one spot of skin if this takes them to one place. */
  readonly toHand: Warp;
}

/** Two real captures count as registered from this correlation; it also keeps mislabelled ones out. */
export const VERIFIED_CORRELATION = 0.45;

const SEVERITY = [0.15, 1.15] as const;
const SYNTHETIC_CAPTURES = 3;

/** Real data is mostly fists, so synthetic hands are mostly not. */
const STYLE_MIX: HandStyle[] = ['open', 'fist', 'open-light', 'close-up', 'open'];

/** Training's synthetic hands are numbered from here, clear of those in tests, benches and the demo. */
const FIRST_TRAINING_HAND = 1_000_000;

interface RealCapture extends Stages {
  readonly image: Plane;
}

const viewOf = ({ veins, descriptors }: Maps, toHand: Warp): View => ({ veins, descriptors, toHand });

function register(pattern: VeinPattern, anchor: VeinPattern): Warp | undefined {
  const [own, other] = [pattern, anchor].map(({ veins, graph }) => plainPatches(veins, graph));
  const aligned = checkGeometry(pattern, anchor, patchScores(own, other));
  return aligned && aligned.likeness >= VERIFIED_CORRELATION ? aligned.warp : undefined;
}

function degradedViews(
  engine: Engine,
  { image, hand, pattern }: RealCapture,
  toHand: Warp,
  copies: number,
  random: Random,
): View[] {
  const { x, y, scale } = pattern.placement;
  return Array.from({ length: copies }).flatMap(() => {
    const worse = degrade(image, hand, random.between(...SEVERITY), random);
    const found = stagesIfUsable(worse.image, engine)?.pattern;
    if (found === undefined) return [];
    const through = (point: Point): Point => {
      const original = worse.toOriginal(onSensor(found.placement, point));
      return applyWarp(toHand, (original[0] - x) / scale, (original[1] - y) / scale);
    };
    return [viewOf(found, warpThrough(through))];
  });
}

export interface RealViews {
  readonly views: View[];
  readonly seen: SeenImage[];
  /** Files that are not among the views, each with the reason. */
  readonly leftOut: string[];
}

/** Registers one hand's captures to the clearest of them, with no trained model and no labelled node. */
export async function realViews(
  engine: Engine,
  files: readonly string[],
  degradedCopies: number,
  seed: number,
): Promise<RealViews> {
  const result: RealViews = { views: [], seen: [], leftOut: [] };
  const captures: (RealCapture & SeenImage)[] = [];
  for (const path of files) {
    const image = await decodeImage(path);
    const seen = { path, fingerprint: fingerprintOf(image) };
    result.seen.push(seen);
    const examined = examine(image, engine);
    if (examined.refusal === undefined) captures.push({ ...examined, image, ...seen });
    else result.leftOut.push(new UnusableCaptureError(examined.refusal, path).message);
  }
  const [anchor] = captures.toSorted((a, b) => b.pattern.quality - a.pattern.quality);
  for (const capture of captures) {
    const toHand = register(capture.pattern, anchor.pattern);
    if (toHand === undefined) {
      result.leftOut.push(`${capture.path}: does not align with ${anchor.path}`);
      continue;
    }
    const random = new Random('degrade', seed, capture.fingerprint);
    result.views.push(
      viewOf(capture.pattern, toHand),
      ...degradedViews(engine, capture, toHand, degradedCopies, random),
    );
  }
  return result;
}

export function syntheticViews(engine: Engine, number: number): View[] {
  return Array.from({ length: SYNTHETIC_CAPTURES }).flatMap((_, capture) => {
    const { image, toHand } = renderCapture(
      FIRST_TRAINING_HAND + number,
      capture,
      STYLE_MIX[number % STYLE_MIX.length],
    );
    const found = stagesIfUsable(image, engine)?.pattern;
    if (found === undefined) return [];
    const through = (point: Point): Point => {
      const [x, y] = toHand(onSensor(found.placement, point));
      return [FRAME_CENTRE + HAND_RADIUS * x, FRAME_CENTRE + HAND_RADIUS * y];
    };
    return [viewOf(found, warpThrough(through))];
  });
}
