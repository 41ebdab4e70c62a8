/** The whole way from pixels to a graph. Each stage is a file in `image/` or `graph/`. */
import { UnusableCaptureError } from '../util/errors.js';
import { buildGraph } from '../graph/build.js';
import type { VeinPattern } from '../graph/pattern.js';
import { finenessOf } from '../image/fineness.js';
import { cropHand, type HandCrop } from '../image/hand-frame.js';
import { type HandLocation, locateHand } from '../image/locate.js';
import type { Plane } from '../image/plane.js';
import { framingFault, measureVeins, qualityOf, veinFault } from '../image/quality.js';
import { findRidges, type Ridges } from '../image/ridges.js';
import { veinMap } from '../image/vein-map.js';

/** Fewer nodes than this, one or two veins, could never reach a match. */
const LEAST_NODES = 24;

export interface Stages {
  readonly hand: HandLocation;
  readonly crop: HandCrop;
  readonly ridges: Ridges;
  readonly pattern: VeinPattern;
}

function patternOf({ placement }: HandCrop, ridges: Ridges, quality: number): VeinPattern {
  const veins = veinMap(ridges);
  return { veins, graph: buildGraph(veins), placement, quality, fineness: finenessOf(veins) };
}

/** `name` is for the refusal's message alone. */
export function extractStages(image: Plane, name?: string): Stages {
  const hand = locateHand(image);
  const badFraming = framingFault(image, hand);
  if (badFraming !== undefined || hand === undefined) throw new UnusableCaptureError(badFraming ?? 'no-hand', name);
  const crop = cropHand(image, hand);
  const ridges = findRidges(crop);
  const measures = measureVeins(ridges);
  const badVeins = veinFault(measures);
  if (badVeins !== undefined) throw new UnusableCaptureError(badVeins, name);
  const pattern = patternOf(crop, ridges, qualityOf(measures));
  if (pattern.graph.x.length < LEAST_NODES) throw new UnusableCaptureError('no-veins', name);
  return { hand, crop, ridges, pattern };
}

/** `extractStages` for jobs that pass over unusable captures. */
export function stagesIfUsable(image: Plane): Stages | undefined {
  try {
    return extractStages(image);
  } catch (error) {
    if (error instanceof UnusableCaptureError) return undefined;
    throw error;
  }
}

/** The pattern of a stored crop. It was accepted once, so today's limits on quality do not apply. */
export function reextract(crop: HandCrop): VeinPattern {
  const ridges = findRidges(crop);
  const pattern = patternOf(crop, ridges, qualityOf(measureVeins(ridges)));
  if (pattern.graph.x.length === 0) throw new UnusableCaptureError('no-veins');
  return pattern;
}
