/** The hand frame, and the coarser grid over it that ridges and vein maps lie on. */
import type { Point } from './plane.js';

/** The radius of the back of the hand in the frame. A vein is then about 6 pixels wide. */
export const HAND_RADIUS = 80;
export const HAND_FRAME = 224;
export const FRAME_CENTRE = (HAND_FRAME - 1) / 2;

/** Veins are wide enough for their map to lose nothing at half scale, where all is four times cheaper. */
export const MAP_STEP = 2;
export const MAP_SIDE = HAND_FRAME / MAP_STEP;

/** Descriptors and confidence lie on a coarser grid still, of cells. */
export const CELL_STEP = 4;
export const CELL_SIDE = HAND_FRAME / CELL_STEP;

export const toCell = (frameCoordinate: number): number => (frameCoordinate + 0.5) / CELL_STEP - 0.5;
export const fromCell = (cellCoordinate: number): number => (cellCoordinate + 0.5) * CELL_STEP - 0.5;

export const toMap = (frameCoordinate: number): number => (frameCoordinate + 0.5) / MAP_STEP - 0.5;
export const toFrame = (mapCoordinate: number): number => (mapCoordinate + 0.5) * MAP_STEP - 0.5;

/** Where a frame lies on the sensor: its top left pixel, and the sensor pixels to one of its own. */
export interface Placement {
  readonly x: number;
  readonly y: number;
  readonly scale: number;
}

export function onSensor({ x, y, scale }: Placement, [frameX, frameY]: Point): Point {
  return [x + frameX * scale, y + frameY * scale];
}
