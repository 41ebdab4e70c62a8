/** Tells skin (and sleeves) from the background. */
import { close, distanceToZero, fillHoles, otsuThreshold } from './opencv.js';
import { largest, mapPlane, type Plane } from './plane.js';

/** Otsu's own threshold lets a dark vein cut into the hand; this share of the way up to it does not. */
const SHARE_OF_OTSU = 0.55;

/** Where Otsu's two classes explain less of the variance than this, they are shades of skin, as in a close-up. */
const LEAST_SEPARATION = 0.8;

/** Without a clear background, only what is darker than this share of the bright skin is left out. */
const DARKEST_SKIN = 0.35;

/** Bridges veins that reach the outline, and leaves the gaps between spread fingers open. */
const CLOSING_DIAMETER = 5;

/** The grey level above which a pixel belongs to the hand. */
export function skinThreshold(image: Plane): number {
  const peak = largest(image.data) || 1;
  const otsu = ((otsuThreshold(mapPlane(image, (level) => (255 * level) / peak)) + 0.5) * peak) / 255;
  let [darkCount, darkSum, sum, squares] = [0, 0, 0, 0];
  for (const level of image.data) {
    sum += level;
    squares += level * level;
    if (level > otsu) continue;
    darkCount++;
    darkSum += level;
  }
  const count = image.data.length;
  const darkShare = darkCount / count;
  const background = darkSum / darkCount;
  const bright = (sum - darkSum) / (count - darkCount);
  const separation =
    (darkShare * (1 - darkShare) * (bright - background) ** 2) / (squares / count - (sum / count) ** 2);
  if (Number.isNaN(separation)) return DARKEST_SKIN * peak;
  const threshold = background + SHARE_OF_OTSU * (otsu - background);
  return separation >= LEAST_SEPARATION ? threshold : Math.min(threshold, DARKEST_SKIN * bright);
}

export function maskAbove(image: Plane, threshold: number): Plane {
  return mapPlane(image, (level) => (level > threshold ? 1 : 0));
}

/** Each pixel's distance to the outline of the mended mask. The plane's border counts as outline. */
export function depthInside(mask: Plane): Plane {
  const solid = fillHoles(close(mask, CLOSING_DIAMETER));
  const { width, height, data } = solid;
  data.fill(0, 0, width).fill(0, (height - 1) * width);
  for (let y = 0; y < height; y++) data[y * width] = data[y * width + width - 1] = 0;
  return distanceToZero(solid);
}
