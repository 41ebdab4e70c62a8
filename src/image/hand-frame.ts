/** The hand at a fixed scale. All lengths past this stage are in the pixels of this frame. */
import type { HandLocation } from './locate.js';
import { resize } from './opencv.js';
import { clamp, cropPlane, drawPlane, type Plane, type Point } from './plane.js';

/** The inscribed circle's radius in the frame. A vein is then about 6 pixels wide. */
export const HAND_RADIUS = 80;
export const HAND_FRAME = 224;
export const FRAME_CENTRE = (HAND_FRAME - 1) / 2;

/** A crop reaches this far from the centre, past the frame, so that a later extractor has room to choose otherwise. */
const CROP_REACH = 144;

/** Where a frame lies on the sensor: its top left pixel, and the sensor pixels to one of its own. */
export interface Placement {
  readonly x: number;
  readonly y: number;
  readonly scale: number;
}

/** The scaled hand with a margin. It ends where the image ends. */
export interface HandCrop {
  readonly image: Plane;
  /** The frame's top left pixel in the crop; negative where the frame reaches past the image. */
  readonly left: number;
  readonly top: number;
  readonly threshold: number;
  readonly placement: Placement;
}

export function cropHand(image: Plane, hand: HandLocation): HandCrop {
  const scale = hand.radius / HAND_RADIUS;
  const span = (centre: number, size: number): [number, number] => {
    const start = Math.max(0, Math.round(centre - CROP_REACH * scale));
    return [start, Math.min(size, Math.round(centre + CROP_REACH * scale)) - start];
  };
  const [[x, width], [y, height]] = [span(hand.x, image.width), span(hand.y, image.height)];
  const scaled = resize(cropPlane(image, x, y, width, height), Math.round(width / scale), Math.round(height / scale));
  const left = Math.round((hand.x - x + 0.5) / scale - 0.5 - FRAME_CENTRE);
  const top = Math.round((hand.y - y + 0.5) / scale - 0.5 - FRAME_CENTRE);
  const placement = { x: x + (left + 0.5) * scale - 0.5, y: y + (top + 0.5) * scale - 0.5, scale };
  return { image: scaled, left, top, threshold: hand.threshold, placement };
}

/** The frame's pixels. Past the image, its border pixels repeat. */
export function framePixels({ image, left, top }: HandCrop): Plane {
  const { width, height, data } = image;
  return drawPlane(
    HAND_FRAME,
    HAND_FRAME,
    (x, y) => data[clamp(y + top, 0, height - 1) * width + clamp(x + left, 0, width - 1)],
  );
}

export function onSensor({ x, y, scale }: Placement, [frameX, frameY]: Point): Point {
  return [x + frameX * scale, y + frameY * scale];
}
