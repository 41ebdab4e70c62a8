/** The hand at a fixed scale. All lengths past this stage are in the pixels of this frame. */
import { type FinderMaps, skinAt } from './locate.js';
import { FRAME_CENTRE, HAND_FRAME, HAND_RADIUS, MAP_SIDE, MAP_STEP, type Placement, toFrame } from './map-grid.js';
import { resize } from './opencv.js';
import { type Circle, clamp, cropPlane, type Plane } from './plane.js';

/** A stored crop reaches this far from the centre, past the frame, so that a later extractor can choose otherwise. */
const SAMPLE_REACH = 144;

/** The scaled hand. It ends where the image ends. */
export interface HandCrop {
  readonly image: Plane;
  /** The frame's top left pixel in the crop; negative where the frame reaches past the image. */
  readonly left: number;
  readonly top: number;
  readonly placement: Placement;
  /** On the map's grid: 1 for skin. */
  readonly skin: Uint8Array;
}

/** The mask of a frame that lies at `placement` in the image that the maps are of. */
export function skinMask(maps: FinderMaps, { x, y, scale }: Placement): Uint8Array {
  return skinAt(maps, { x: x + toFrame(0) * scale, y: y + toFrame(0) * scale, scale: MAP_STEP * scale }, MAP_SIDE);
}

export function cropHand(image: Plane, hand: Circle, maps: FinderMaps): HandCrop {
  const scale = hand.radius / HAND_RADIUS;
  const span = (centre: number, size: number): [number, number] => {
    const start = Math.max(0, Math.round(centre - SAMPLE_REACH * scale));
    return [start, Math.min(size, Math.round(centre + SAMPLE_REACH * scale)) - start];
  };
  const [x, width] = span(hand.x, image.width);
  const [y, height] = span(hand.y, image.height);
  const scaled = resize(cropPlane(image, x, y, width, height), Math.round(width / scale), Math.round(height / scale));
  const left = Math.round((hand.x - x + 0.5) / scale - 0.5 - FRAME_CENTRE);
  const top = Math.round((hand.y - y + 0.5) / scale - 0.5 - FRAME_CENTRE);
  const placement = { x: x + (left + 0.5) * scale - 0.5, y: y + (top + 0.5) * scale - 0.5, scale };
  return { image: scaled, left, top, placement, skin: skinMask(maps, placement) };
}

/** The frame's pixels. Past the image, its border pixels repeat. */
export function framePixels({
  image: { width, height, data },
  left,
  top,
}: Omit<HandCrop, 'skin' | 'placement'>): Plane {
  const frame = new Float32Array(HAND_FRAME * HAND_FRAME);
  for (let y = 0, i = 0; y < HAND_FRAME; y++, i += HAND_FRAME) {
    const row = clamp(y + top, 0, height - 1) * width;
    const [first, end] = [clamp(-left, 0, HAND_FRAME), clamp(width - left, 0, HAND_FRAME)];
    frame.fill(data[row], i, i + first).fill(data[row + width - 1], i + end, i + HAND_FRAME);
    frame.set(data.subarray(row + left + first, row + left + end), i + first);
  }
  return { width: HAND_FRAME, height: HAND_FRAME, data: frame };
}
