/** A source as another camera might have taken it, with the answers that the mapper should give. */
import {
  CELL_SIDE,
  CELL_STEP,
  FRAME_CENTRE,
  HAND_FRAME,
  MAP_SIDE,
  MAP_STEP,
  toFrame,
  toMap,
} from '../../src/image/map-grid.js';
import { mapperInput } from '../../src/image/mapper-input.js';
import { firstPixelOf } from '../../src/image/mapper-output.js';
import { blur, close } from '../../src/image/opencv.js';
import { clamp, drawPlane, type Plane, ramp, sampleAt } from '../../src/image/plane.js';
import { findRidges } from '../../src/image/ridges.js';
import { inRadii, type Warp } from '../../src/match/warp.js';
import type { Random } from '../random.js';
import { type Coverings, tiled } from '../synthetic/coverings.js';
import { photograph } from './camera.js';
import { type Canvas, hiddenBy, roughen } from './obstacles.js';
import type { Source } from './sources.js';

/** Inputs are kept as bytes, this many to 1. */
export const INPUT_UNIT = 40;

export interface Retaken {
  readonly input: Int8Array;
  /** The vein map. */
  readonly target: Int8Array;
  /** For each cell: its confidence in hundredths, and 0 or what `hiddenBy` gives. */
  readonly labels: Int8Array;
}

export interface Setting {
  /** From the new frame to the source's, and to the coordinates of the obstacles. */
  readonly view: Warp;
  readonly toObstacles: Warp;
  /** A factor on the veins' contrast. */
  readonly contrast: number;
  readonly severity: number;
  /** Half the side of the picture, where it is a close-up. */
  readonly reach: number;
  cover?(canvas: Canvas): void;
}

const PIXELS = HAND_FRAME * HAND_FRAME;

const canvas: Canvas = {
  levels: new Float32Array(PIXELS),
  hidden: new Uint8Array(PIXELS),
  unmasked: new Uint8Array(PIXELS),
  x: new Float32Array(PIXELS),
  y: new Float32Array(PIXELS),
};

/** Writes where a warp takes each pixel into the canvas's coordinates, less `origin`. */
function locate(w: Warp, origin: number): void {
  for (let row = 0, i = 0; row < HAND_FRAME; row++) {
    const v = inRadii(row);
    for (let column = 0; column < HAND_FRAME; column++, i++) {
      const u = inRadii(column);
      canvas.x[i] = w[0] + u * (w[1] + u * w[3] + v * w[4]) + v * (w[2] + v * w[5]) - origin;
      canvas.y[i] = w[6] + u * (w[7] + u * w[9] + v * w[10]) + v * (w[8] + v * w[11]) - origin;
    }
  }
}

/** A source's own highlights are clipped from this level. */
const CLIPPED = 253.5;

function paintSkin({ frame, shading, level }: Source, contrast: number): void {
  const glare = hiddenBy('overexposed');
  for (let i = 0; i < PIXELS; i++) {
    const x = clamp(canvas.x[i], 1, HAND_FRAME - 2);
    const y = clamp(canvas.y[i], 1, HAND_FRAME - 2);
    const own = sampleAt(frame, x, y);
    const smooth = contrast === 1 ? own : sampleAt(shading, toMap(x), toMap(y));
    canvas.levels[i] = (smooth + contrast * (own - smooth)) / level;
    canvas.hidden[i] = own > CLIPPED ? glare : 0;
  }
  canvas.unmasked.fill(0);
}

/** A plane of the source's, in the new frame. Reads the canvas's coordinates, between each four of its pixels. */
const viewed = (plane: Plane<Int8Array>): Plane =>
  drawPlane(MAP_SIDE, MAP_SIDE, (x, y) => {
    const first = MAP_STEP * (y * HAND_FRAME + x);
    const last = first + HAND_FRAME + 1;
    return sampleAt(
      plane,
      toMap((canvas.x[first] + canvas.x[last]) / 2),
      toMap((canvas.y[first] + canvas.y[last]) / 2),
    );
  });

function paintBackground(depth: Plane, { fabrics }: Coverings, random: Random): void {
  const pattern = tiled(random.pick(fabrics), random.logBetween(0.2, 1), random);
  const level = random.logBetween(0.2, 1.5);
  const contrast = random.pick([0, random.next()]);
  const edge = random.between(1, 4);
  for (let y = 0, i = 0; y < HAND_FRAME; y++) {
    for (let x = 0; x < HAND_FRAME; x++, i++) {
      if (depth.data[(y >> 1) * MAP_SIDE + (x >> 1)] > edge + 4) continue;
      const behind = ramp(sampleAt(depth, toMap(x), toMap(y)), edge + 1, edge - 1);
      canvas.levels[i] += behind * (level * (1 - contrast * pattern(x, y)) - canvas.levels[i]);
    }
  }
}

/** Past a close-up's border, its last pixels repeat. */
function cropTo(reach: number, { data }: Plane): void {
  const [low, high] = [Math.round(FRAME_CENTRE - reach), Math.round(FRAME_CENTRE + reach)];
  for (let y = 0, i = 0; y < HAND_FRAME; y++) {
    for (let x = 0; x < HAND_FRAME; x++, i++) {
      const inside = clamp(y, low, high) * HAND_FRAME + clamp(x, low, high);
      if (inside === i) continue;
      data[i] = data[inside];
      canvas.unmasked[i] = 1;
      canvas.hidden[i] = hiddenBy('partly-out-of-view');
    }
  }
}

/** A cell has no confidence once this many of its 16 pixels are hidden. */
const SPOILING_PIXELS = 5;

function labelsOf(depth: Plane): Int8Array {
  const labels = new Int8Array(2 * CELL_SIDE * CELL_SIDE);
  for (let cell = 0; cell < CELL_SIDE * CELL_SIDE; cell++) {
    const first = CELL_STEP * (Math.floor(cell / CELL_SIDE) * HAND_FRAME + (cell % CELL_SIDE));
    let count = 0;
    let cause = 0;
    for (let k = 0; k < CELL_STEP * CELL_STEP; k++) {
      const hidden = canvas.hidden[first + (k >> 2) * HAND_FRAME + (k & 3)];
      if (hidden > 0) [count, cause] = [count + 1, hidden];
    }
    const outside = depth.data[firstPixelOf(cell)] <= 2;
    labels[2 * cell] = outside ? 0 : 100 * Math.max(0, 1 - count / SPOILING_PIXELS);
    labels[2 * cell + 1] = outside && cause !== hiddenBy('sleeve') ? hiddenBy('partly-out-of-view') : cause;
  }
  return labels;
}

/** Under fat or cloth, veins fade while knuckles and tendons keep their relief. Dark lines up to so wide count as veins. */
const DEEP_VEINS = { share: 0.35, shareOfVeinless: 0.6, narrowest: 12, widest: 21 };

function paintDeepVeins(source: Source, contrast: number, random: Random): void {
  paintSkin(source, 1);
  const { levels } = canvas;
  const diameter = Math.round(random.between(DEEP_VEINS.narrowest, DEEP_VEINS.widest));
  const relief = blur(close({ width: HAND_FRAME, height: HAND_FRAME, data: levels }, diameter), 1.5).data;
  const left = contrast * random.logBetween(0.15, 0.7);
  for (let i = 0; i < PIXELS; i++) levels[i] = relief[i] + left * (levels[i] - relief[i]);
}

export async function retake(source: Source, setting: Setting, coverings: Coverings, random: Random): Promise<Retaken> {
  locate(setting.view, 0);
  const isDeep = random.chance(setting.contrast === 0 ? DEEP_VEINS.shareOfVeinless : DEEP_VEINS.share);
  if (isDeep) paintDeepVeins(source, setting.contrast, random);
  else paintSkin(source, setting.contrast);
  const depth = viewed(source.depth);
  const target = viewed(source.target);
  if (setting.contrast === 0) target.data.fill(0);
  roughen(canvas, random);
  if (random.chance(0.3)) paintBackground(depth, coverings, random);
  if (setting.cover) locate(setting.toObstacles, FRAME_CENTRE);
  setting.cover?.(canvas);
  const image = await photograph(canvas, (isDeep ? 0.2 : 1) * setting.severity, random);
  if (setting.reach < FRAME_CENTRE) cropTo(setting.reach, image);
  // The finder's outline is off by a little, and now and then by much, more on one side than on the other.
  const margin = random.normal(1.5);
  const lean = random.normal(random.chance(0.15) ? 0.12 : 0.015);
  const skin = new Uint8Array(depth.data.length);
  for (let y = 0, i = 0; y < MAP_SIDE; y++) {
    for (let x = 0; x < MAP_SIDE; x++, i++) {
      const found = depth.data[i] !== 0 && depth.data[i] + margin + lean * (toFrame(x) - FRAME_CENTRE) > 0;
      if (found && !canvas.unmasked[MAP_STEP * (y * HAND_FRAME + x)]) skin[i] = 1;
    }
  }
  const values = mapperInput(findRidges({ image, left: 0, top: 0, skin }));
  const input = new Int8Array(values.length);
  for (let i = 0; i < input.length; i++) input[i] = Math.round(clamp(INPUT_UNIT * values[i], -127, 127));
  return { input, target: new Int8Array(target.data), labels: labelsOf(depth) };
}
