/** Patterns to calibrate on. Mirror images double the number of different hands. */
import { stagesIfUsable } from '../../src/engine/extract.js';
import type { VeinPattern } from '../../src/graph/pattern.js';
import { decodeImage } from '../../src/image/decode.js';
import { drawPlane, type Plane } from '../../src/image/plane.js';
import { fingerprintOf, type SeenImage } from '../../src/engine/provenance.js';
import { Random } from '../../src/util/random.js';
import { renderCapture } from '../synthetic/capture.js';
import { degrade } from '../synthetic/degrade.js';
import type { HandStyle } from '../synthetic/styles.js';

/** Calibration's synthetic hands are numbered from here, clear of training's. */
const FIRST_CALIBRATION_HAND = 2_000_000;

const SEVERITY = [0.3, 1] as const;

export interface RealPatterns extends SeenImage {
  /** The capture and its mirror image, where they are usable. */
  readonly clean: readonly (VeinPattern | undefined)[];
  readonly degraded: readonly (VeinPattern | undefined)[];
}

function bothWays(image: Plane): (VeinPattern | undefined)[] {
  const { width, height, data } = image;
  return [image, drawPlane(width, height, (x, y) => data[y * width + width - 1 - x])].map(
    (way) => stagesIfUsable(way)?.pattern,
  );
}

export async function realPatterns(path: string, degraded: boolean): Promise<RealPatterns> {
  const image = await decodeImage(path);
  const fingerprint = fingerprintOf(image);
  const random = new Random('calibration', fingerprint);
  const hand = degraded ? stagesIfUsable(image)?.hand : undefined;
  const worse = hand && degrade(image, hand, random.between(...SEVERITY), random).image;
  return { path, fingerprint, clean: bothWays(image), degraded: worse ? bothWays(worse) : [] };
}

export function syntheticPattern(number: number, style: HandStyle): VeinPattern | undefined {
  return stagesIfUsable(renderCapture(FIRST_CALIBRATION_HAND + number, 0, style).image)?.pattern;
}
