/** Why a capture is unusable. */
import type { RefusalReason } from '../util/errors.js';
import { mainDirection } from './bands.js';
import { type FinderMaps, type HandLocation, LEAST_SKIN_IN_CROP, skinShare } from './locate.js';
import { type Cause, CAUSES } from './mapper-output.js';
import type { Plane } from './plane.js';
import type { Ridges } from './ridges.js';
import { sharpnessOf } from './sharpness.js';
import { skewnessOf } from './vein-map.js';

/** Six of 255 levels: below it, rounding alone is as strong as any vein. */
const DARKEST_PEAK = 6 / 255;

/** In a smaller hand, in image pixels, a vein is under two pixels wide. */
const SMALLEST_RADIUS = 24;

/** A disc whose centre is nearer to the image's border than this, in radii, has lost a sixth of itself. */
const LEAST_CLEARANCE = 0.55;

/** Real veins all run one way to at most about 0.9; stripes reach 1. */
const MOST_ALIGNED = 0.97;

/** Nearly white skin can still show veins. Where it does not, and this much of it is white, the exposure is to blame. */
const SATURATED = { level: 0.99, share: 0.5 };

/** Fewer nodes than this, one or two veins, could never reach a match. */
const LEAST_NODES = 20;

/** With more of the back of the hand hidden, too little is left to tell hands apart. */
const MOST_HIDDEN = 0.6;

/**
 * Of the clarity times the share in view. Under `any` nothing shows. Up to `ifNegative`, hands with no veins show tendons,
 * and their maps are skewed negatively.
 */
const LEAST_SHOWN = { any: 0.09, ifNegative: 0.25 };

/** An outline that is softer than this, as when the hand moves by a third of its radius, is blurred. */
const LEAST_SHARPNESS = 1.25;

/** With veins this clear, a soft outline is only a rounded hand's shading. */
const SHARP_CLARITY = 0.5;

/** Where no veins show, noise is to blame from this share of the brightness. */
const MUCH_NOISE = 0.01;

export function exposureFault(image: Plane): RefusalReason | undefined {
  if (image.data.every((level) => level < DARKEST_PEAK)) return 'too-dark';
  return Math.min(image.width, image.height) < 2 * SMALLEST_RADIUS ? 'too-small' : undefined;
}

/** Immerkær's operator, which is blind to lines and edges: the size of the noise at a pixel. */
function noiseAt({ width, data }: Plane, i: number): number {
  const corners = data[i - width - 1] + data[i - width + 1] + data[i + width - 1] + data[i + width + 1];
  return Math.abs(corners - 2 * (data[i - width] + data[i - 1] + data[i + 1] + data[i + width]) + 4 * data[i]) / 6;
}

/** Noise of this share of the brightness would hide any hand's veins. */
const BLINDING_NOISE = 0.15;

/** Why the finder saw no hand: there is none, unless the whole image is white or noise. */
export function emptyFault(image: Plane): RefusalReason {
  const { width, data } = image;
  let white = 0;
  let noise = 0;
  let light = 0;
  for (let i = width + 1; i < data.length - width - 1; i++) {
    if (data[i] > SATURATED.level) white++;
    noise += noiseAt(image, i);
    light += Math.max(data[i], DARKEST_PEAK);
  }
  if (white > SATURATED.share * data.length) return 'overexposed';
  return noise > BLINDING_NOISE * light ? 'too-noisy' : 'no-hand';
}

export function framingFault({ radius, clearance }: HandLocation): RefusalReason | undefined {
  if (clearance < LEAST_CLEARANCE) return 'partly-out-of-view';
  return radius < SMALLEST_RADIUS ? 'too-small' : undefined;
}

/** Whether much of an image is something else than skin. */
export const showsBackground = (maps: FinderMaps, { width, height }: Plane): boolean =>
  skinShare(maps) * maps.box.width * maps.box.height < LEAST_SKIN_IN_CROP * width * height;

interface Visibility {
  readonly veins: Int8Array;
  readonly clarity: number;
  readonly hidden: Readonly<Record<Cause, number>>;
}

const hiddenShare = ({ hidden }: Visibility): number => CAUSES.reduce((sum, cause) => sum + hidden[cause], 0);

/** What hides most of the back of the hand, if more than this share of it is hidden in all. */
export function mainObstacle(visible: Visibility, share: number): Cause | undefined {
  if (hiddenShare(visible) <= share) return undefined;
  return CAUSES.reduce((most, cause) => (visible.hidden[cause] > visible.hidden[most] ? cause : most));
}

/** Plain cloth looks like skin with no veins. */
export const isCloth = (fault?: RefusalReason): boolean =>
  fault === 'covered' || fault === 'sleeve' || fault === 'no-veins';

/** An obstacle that hides this share is named as the cause of a poor capture. */
export const NOTICEABLY_HIDDEN = 0.2;

const whiteShare = ({ image, core }: Ridges): number =>
  core.filter((pixel) => image.data[pixel] > SATURATED.level).length / core.length;

function isNoisy({ image, core }: Ridges): boolean {
  const noise = core.reduce((sum, pixel) => sum + noiseAt(image, pixel) / Math.max(image.data[pixel], DARKEST_PEAK), 0);
  return noise > MUCH_NOISE * core.length;
}

/** The mapper takes skin with no texture at all for clipped. That is to blame only from this share of white. */
const LEAST_WHITE = 0.05;

export function veinFault(ridges: Ridges, visible: Visibility, nodes: number): RefusalReason | undefined {
  const { core, hessian, banded } = ridges;
  if (core.length === 0) return 'no-hand';
  const isBlurred = visible.clarity < SHARP_CLARITY && sharpnessOf(ridges) < LEAST_SHARPNESS;
  const isStriped = banded || mainDirection(hessian, core).alignment > MOST_ALIGNED;
  const leastShown = skewnessOf(visible.veins) < 0 ? LEAST_SHOWN.ifNegative : LEAST_SHOWN.any;
  const hidden = hiddenShare(visible);
  const showsVeins = visible.clarity * (1 - hidden) >= leastShown && nodes >= LEAST_NODES && hidden <= MOST_HIDDEN;
  if (showsVeins && !isBlurred && !isStriped) return undefined;
  const white = whiteShare(ridges);
  if (white > SATURATED.share) return 'overexposed';
  if (isStriped) return 'flicker';
  if (isBlurred) return 'blurred';
  const obstacle = mainObstacle(visible, NOTICEABLY_HIDDEN);
  if (obstacle !== undefined && (obstacle !== 'overexposed' || white > LEAST_WHITE)) return obstacle;
  return isNoisy(ridges) ? 'too-noisy' : 'no-veins';
}
