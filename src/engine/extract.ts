/** The whole way from pixels to a graph. Each stage is a file in `image/` or `graph/`. */
import { patternOf, type VeinPattern } from '../graph/pattern.js';
import { cropHand, type HandCrop } from '../image/hand-frame.js';
import { type HandLocation, wholeImage } from '../image/locate.js';
import type { Plane } from '../image/plane.js';
import { emptyFault, exposureFault, framingFault, isCloth, showsBackground, veinFault } from '../image/refusals.js';
import { findRidges, type Ridges } from '../image/ridges.js';
import { type RefusalReason, UnusableCaptureError } from '../util/errors.js';
import type { Finder, Sighting } from './finder.js';
import type { ExtractOptions } from './types.js';
import type { MappedVeins, Mapper } from './vein-mapper.js';

/** The two networks that look at pixels. */
export interface Extractor {
  readonly finder: Finder;
  readonly mapper: Mapper;
}

export interface Stages extends Sighting {
  readonly hand: HandLocation;
  readonly crop: HandCrop;
  readonly ridges: Ridges;
  readonly mapped: MappedVeins;
  readonly pattern: VeinPattern;
  readonly refusal?: undefined;
}

/** A refused image has the stages that it got through. */
export type Examination = Stages | (Partial<Omit<Stages, 'refusal'>> & { readonly refusal: RefusalReason });

export function veinsOf(crop: HandCrop, mapper: Mapper): Pick<Stages, 'ridges' | 'mapped' | 'pattern'> {
  const ridges = findRidges(crop);
  const mapped = mapper.map(ridges);
  return { ridges, mapped, pattern: patternOf(mapped, crop.placement, mapped.quality) };
}

const faultOf = ({ ridges, mapped, pattern }: ReturnType<typeof veinsOf>): RefusalReason | undefined =>
  veinFault(ridges, mapped, pattern.graph.x.length);

export function examine(
  image: Plane,
  { finder, mapper }: Extractor,
  { roi = false }: ExtractOptions = {},
): Examination {
  const badExposure = exposureFault(image);
  if (badExposure !== undefined) return { refusal: badExposure };
  const found = finder.find(image, ({ hand, maps }) => isCloth(faultOf(veinsOf(cropHand(image, hand, maps), mapper))));
  if (roi && found.hand && showsBackground(found.maps, image)) return { ...found, refusal: 'not-a-crop' };
  const sighting = roi ? { ...wholeImage(image), rivals: [] } : found;
  const { hand, rivals, maps } = sighting;
  if (hand === undefined) return { ...sighting, refusal: emptyFault(image) };
  const badFraming = rivals.length > 0 ? 'several-hands' : framingFault(hand);
  if (badFraming !== undefined) return { ...sighting, refusal: badFraming };
  const crop = cropHand(image, hand, maps);
  const stages = { ...sighting, hand, crop, ...veinsOf(crop, mapper) };
  const refusal = faultOf(stages);
  return refusal === undefined ? stages : { ...stages, refusal };
}

/** `examine` for jobs that pass over unusable captures. */
export function stagesIfUsable(image: Plane, extractor: Extractor, options?: ExtractOptions): Stages | undefined {
  const examined = examine(image, extractor, options);
  return examined.refusal === undefined ? examined : undefined;
}

/** The pattern of a stored crop. It was accepted once, so today's limits on quality do not apply. */
export function reextract(crop: HandCrop, mapper: Mapper): VeinPattern {
  const { pattern } = veinsOf(crop, mapper);
  if (pattern.graph.x.length === 0) throw new UnusableCaptureError('no-veins');
  return pattern;
}
