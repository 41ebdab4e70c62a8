/** The grid that ridges and vein maps lie on. */
import { HAND_FRAME } from './hand-frame.js';

/** Veins are wide enough for their map to lose nothing at half scale, where all is four times cheaper. */
export const MAP_STEP = 2;
export const MAP_SIDE = HAND_FRAME / MAP_STEP;

export const toMap = (frameCoordinate: number): number => (frameCoordinate + 0.5) / MAP_STEP - 0.5;
export const toFrame = (mapCoordinate: number): number => (mapCoordinate + 0.5) * MAP_STEP - 0.5;
