/** The whole way from pixels to a graph. Each stage is a file in `image/` or `graph/`. */
import { patternOf, type VeinPattern } from '../graph/pattern.js';
import { cropHand, type HandCrop } from '../image/hand-frame.js';
import { type HandLocation, wholeImage } from '../image/locate.js';
import type { Plane } from '../image/plane.js';
import { emptyFault, exposureFault, framingFault, measureVeins, qualityOf, veinFault } from '../image/quality.js';
import { findRidges, type Ridges } from '../image/ridges.js';
import { veinMap } from '../image/vein-map.js';
import { type RefusalReason, UnusableCaptureError } from '../util/errors.js';
import type { Finder, Sighting } from './finder.js';
import type { ExtractOptions } from './types.js';

/** Fewer nodes than this, one or two veins, could never reach a match. */
const LEAST_NODES = 24;

export interface Stages extends Sighting {
  readonly hand: HandLocation;
  readonly crop: HandCrop;
  readonly ridges: Ridges;
  readonly pattern: VeinPattern;
  readonly refusal?: undefined;
}

/** A refused image has the stages that it got through. */
export type Examination = Stages | (Partial<Omit<Stages, 'refusal'>> & { readonly refusal: RefusalReason });

export function examine(
  image: Plane,
  finder: Finder,
  { roi = false }: ExtractOptions = {},
  hasty = false,
): Examination {
  const badExposure = exposureFault(image);
  if (badExposure !== undefined) return { refusal: badExposure };
  const sighting = roi ? { ...wholeImage(image), rivals: [] } : finder.find(image, hasty);
  const { hand, rivals, maps } = sighting;
  if (hand === undefined) return { ...sighting, refusal: emptyFault(image) };
  const badFraming = rivals.length > 0 ? 'several-hands' : framingFault(hand);
  if (badFraming !== undefined) return { ...sighting, refusal: badFraming };
  const crop = cropHand(image, hand, maps);
  const ridges = findRidges(crop);
  const veins = veinMap(ridges);
  const measures = measureVeins(ridges, veins);
  const pattern = patternOf(veins, crop.placement, qualityOf(measures));
  const stages = { ...sighting, hand, crop, ridges, pattern };
  const refusal = veinFault(measures) ?? (pattern.graph.x.length < LEAST_NODES ? 'no-veins' : undefined);
  return refusal === undefined ? stages : { ...stages, refusal };
}

/** `examine` for jobs that pass over unusable captures. */
export function stagesIfUsable(image: Plane, finder: Finder, options?: ExtractOptions): Stages | undefined {
  const examined = examine(image, finder, options);
  return examined.refusal === undefined ? examined : undefined;
}

/** The pattern of a stored crop. It was accepted once, so today's limits on quality do not apply. */
export function reextract(crop: HandCrop): VeinPattern {
  const ridges = findRidges(crop);
  const veins = veinMap(ridges);
  const pattern = patternOf(veins, crop.placement, qualityOf(measureVeins(ridges, veins)));
  if (pattern.graph.x.length === 0) throw new UnusableCaptureError('no-veins');
  return pattern;
}
