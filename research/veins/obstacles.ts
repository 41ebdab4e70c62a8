/** What may lie on a hand in a training capture. Lengths are frame pixels, and the numbers only spread the looks widely. */
import { HAND_FRAME, HAND_RADIUS } from '../../src/image/map-grid.js';
import { type Cause, CAUSES } from '../../src/image/mapper-output.js';
import { drawPlane, ramp, sampleAt } from '../../src/image/plane.js';
import type { Random } from '../random.js';
import { drawStrokes } from '../synthetic/background.js';
import { clothOf, type Coverings, inkOf } from '../synthetic/coverings.js';
import { KNITTED_PATTERNS, type PatternKind, softPattern, TRAINED_PATTERNS } from '../synthetic/shadows.js';
import { smoothNoise, stamp, strewHair } from '../synthetic/texture.js';

/** A frame in the making. Skin has a level of about 1. */
export interface Canvas {
  readonly levels: Float32Array;
  /** For each pixel, 0 or what `hiddenBy` gives. */
  readonly hidden: Uint8Array;
  /** 1 where the finder would not take it for skin. */
  readonly unmasked: Uint8Array;
  /** Where each pixel lies, from the centre, in the coordinates that captures with the same obstacle share. */
  readonly x: Float32Array;
  readonly y: Float32Array;
}

export const hiddenBy = (cause: Cause): number => 1 + CAUSES.indexOf(cause);

const [COVERED, SLEEVE, GLARE] = (['covered', 'sleeve', 'overexposed'] as const).map(hiddenBy);

export type Obstacle = (canvas: Canvas, coverings: Coverings, random: Random) => void;

/** Calls `paint` with each pixel's place along and across a random direction, from a point about `stray` off the centre. */
function paintTurned(
  { x, y }: Canvas,
  stray: number,
  random: Random,
  paint: (pixel: number, along: number, across: number) => void,
): void {
  const turn = random.between(0, 2 * Math.PI);
  const x0 = random.normal(stray);
  const y0 = random.normal(stray);
  const [cos, sin] = [Math.cos(turn), Math.sin(turn)];
  for (let i = 0; i < x.length; i++)
    paint(i, cos * (x[i] - x0) + sin * (y[i] - y0), cos * (y[i] - y0) - sin * (x[i] - x0));
}

const ink: Obstacle = (canvas, coverings, random) => {
  const drawing = inkOf(coverings, HAND_RADIUS, random);
  const depth = random.chance(0.06) ? -0.3 : random.logBetween(0.12, 0.97);
  paintTurned(canvas, 18, random, (i, along, across) => {
    const cover = drawing(along, across);
    canvas.levels[i] *= 1 - depth * cover;
    if (cover > 0.25) canvas.hidden[i] = COVERED;
  });
};

const plaster: Obstacle = (canvas, coverings, random) => {
  const [long, short] = [random.between(20, 70), random.between(10, 34)];
  const round = random.next() * short;
  const cloth = clothOf(coverings, HAND_RADIUS, random.logBetween(0.02, 0.4), random);
  const level = random.logBetween(0.55, 1.4);
  const pad = random.pick([1, random.between(0.8, 1.2)]);
  const shadow = random.next() * 0.35;
  const found = random.chance(0.12);
  paintTurned(canvas, 30, random, (i, along, across) => {
    const [u, v] = [Math.abs(along) - long + round, Math.abs(across) - short + round];
    const depth = round - (u > 0 && v > 0 ? Math.sqrt(u * u + v * v) : Math.max(u, v));
    if (depth < -3) return;
    const own = level * cloth(along, across) * (Math.abs(along) < 0.4 * long && depth > 4 ? pad : 1);
    canvas.levels[i] += ramp(depth, -0.7, 0.7) * (own - canvas.levels[i]);
    canvas.levels[i] *= 1 - shadow * ramp(Math.abs(depth + 0.5), 2.5, 0);
    canvas.hidden[i] = COVERED;
    if (found && depth > 0) canvas.unmasked[i] = 1;
  });
};

/** A cuff, or a bracelet. */
const sleeve: Obstacle = (canvas, coverings, random) => {
  const edge = random.between(-15, 90);
  const width = random.chance(0.3) ? random.between(5, 30) : Infinity;
  const cloth = random.chance(0.35)
    ? softPattern('bars', HAND_RADIUS / 2, random)
    : clothOf(coverings, HAND_RADIUS, random.logBetween(0.06, 0.7), random);
  const level = random.logBetween(0.3, 1.5);
  const curve = random.normal(0.002);
  const shadow = random.next() * 0.5;
  const found = random.chance(0.55);
  paintTurned(canvas, 0, random, (i, along, across) => {
    const past = along - edge - curve * across * across;
    const depth = Math.min(past, width - past);
    if (depth < -8) return;
    const skin = canvas.levels[i] * (1 - shadow * ramp(depth, -8, 0));
    canvas.levels[i] = skin + ramp(depth, -0.8, 0.8) * (level * cloth(along, across) - skin);
    if (depth > -3) canvas.hidden[i] = SLEEVE;
    if (found && depth > 2) canvas.unmasked[i] = 1;
  });
};

/** The spots of a depth camera's projector, or of sweat. */
const dots: Obstacle = (canvas, _coverings, random) => {
  const spots = drawPlane(256, 256, () => 0);
  const sigma = random.between(0.7, 1.8);
  const pitch = random.logBetween(9, 30);
  const scatter = random.pick([0, 0.3]);
  const gain = random.logBetween(0.15, 1);
  for (let y = 0; y < spots.height; y += pitch)
    for (let x = 0; x < spots.width; x += pitch)
      stamp(spots, [x + random.normal(scatter * pitch), y + random.normal(scatter * pitch)], sigma, 1);
  paintTurned(canvas, 5, random, (i, along, across) => {
    const spot = sampleAt(spots, spots.width / 2 + along, spots.height / 2 + across);
    canvas.levels[i] *= 1 + gain * spot;
    if (spot > 0.4) canvas.hidden[i] = GLARE;
  });
};

/** Dust, smears and scratches on the glass, or bands of light. The skin behind them still counts. */
const dirt: Obstacle = (canvas, _coverings, random) => {
  const marks = drawStrokes(random, 224, 224, random.pick([0, 2 + random.below(14)]), random.logBetween(0.7, 2));
  for (let left = random.pick([0, Math.round(random.logBetween(8, 200))]); left > 0; left--)
    stamp(marks, [random.below(224), random.below(224)], random.logBetween(1, 4.5), random.between(0.4, 1));
  const depth = random.logBetween(0.04, 0.3);
  const bands = random.chance(0.25) ? random.next() * 0.08 : 0;
  const pace = random.logBetween(0.15, 0.8);
  paintTurned(canvas, 0, random, (i, along, across) => {
    canvas.levels[i] *= 1 - depth * sampleAt(marks, 112 + along, 112 + across);
    if (bands > 0) canvas.levels[i] *= 1 + bands * Math.sin(pace * along);
  });
};

/** Grease on the glass, or a lamp's uneven beam. The wider the blotches, the deeper they may be. */
const blotches: Obstacle = (canvas, _coverings, random) => {
  const size = random.logBetween(2.5, 24);
  const noise = smoothNoise(random, 256, 256, size);
  const depth = Math.sqrt(size) * random.logBetween(0.009, 0.042);
  paintTurned(canvas, 0, random, (i, along, across) => {
    canvas.levels[i] *= Math.exp(depth * sampleAt(noise, noise.width / 2 + along, noise.height / 2 + across));
  });
};

/** A sensor's fixed pattern: each pixel and each column has a gain of its own. */
const fixedPattern: Obstacle = (canvas, _coverings, random) => {
  const ofPixels = random.logBetween(0.003, 0.03);
  const ofColumns = random.next() * 0.015;
  const zoom = random.between(0.35, 0.7);
  const columns = Array.from({ length: 180 }, () => random.normal(ofColumns));
  const gains = drawPlane(columns.length, columns.length, (x) => columns[x] + random.normal(ofPixels));
  paintTurned(canvas, 0, random, (i, along, across) => {
    canvas.levels[i] *= 1 + sampleAt(gains, gains.width / 2 + zoom * along, gains.height / 2 + zoom * across);
  });
};

/** A shadow of one of these kinds, on all of the hand or up to a line. The skin under it still counts. */
export const shadowOf =
  (kinds: readonly PatternKind[]): Obstacle =>
  (canvas, _coverings, random) => {
    const light = softPattern(random.pick(kinds), HAND_RADIUS, random);
    const edge = random.chance(0.15) ? random.normal(30) : -HAND_FRAME;
    paintTurned(canvas, 0, random, (i, along, across) => {
      canvas.levels[i] *= 1 - ramp(along, edge - 6, edge + 6) * (1 - light(along, across));
    });
  };

/** Knit is dangerous where its lines are as fine and as faint as veins. */
const KNIT = { widest: 0.04, deepest: 0.3, coarsest: 0.45 };

/** Knit, creases or a soft print over the whole hand, whose veins the caller has left out. A plain glove is like smooth skin. */
export const glove: Obstacle = (canvas, coverings, random) => {
  const cloth = random.chance(0.55)
    ? softPattern(random.pick(KNITTED_PATTERNS), HAND_RADIUS, random, KNIT)
    : clothOf(coverings, HAND_RADIUS, random.logBetween(0.12, 0.5), random);
  if (random.chance(0.15)) ink(canvas, coverings, random);
  paintTurned(canvas, 0, random, (i, along, across) => (canvas.levels[i] *= cloth(along, across)));
  canvas.hidden.fill(COVERED);
};

/** What skin itself has beside veins, and differently at each visit: hair, wrinkles, creases, and the shading of its relief. */
export function roughen({ levels }: Canvas, random: Random): void {
  const skin = { width: HAND_FRAME, height: HAND_FRAME, data: levels };
  const shade = (shades: Float32Array, depth: number): void => {
    for (let i = 0; i < levels.length; i++) levels[i] *= 1 - depth * shades[i];
  };
  if (random.chance(0.3)) {
    const darkness = random.logBetween(0.6, 3);
    strewHair(skin, random.logBetween(50, 1500), random.between(80, 160), random, () => darkness);
  }
  if (random.chance(0.2)) {
    const creases = drawStrokes(random, HAND_FRAME, HAND_FRAME, random.logBetween(3, 25), random.between(0.5, 1.1));
    shade(creases.data, random.logBetween(0.02, 0.12));
  }
  if (random.chance(0.2))
    shade(smoothNoise(random, HAND_FRAME, HAND_FRAME, random.between(1.5, 3)).data, random.logBetween(0.004, 0.025));
  if (random.chance(0.25))
    shade(smoothNoise(random, HAND_FRAME, HAND_FRAME, random.between(18, 40)).data, random.logBetween(0.015, 0.08));
}

const times = (count: number, obstacle: Obstacle): Obstacle[] => new Array<Obstacle>(count).fill(obstacle);

export const OBSTACLES = [
  times(6, ink),
  times(2, plaster),
  times(4, sleeve),
  dots,
  times(3, dirt),
  times(6, blotches),
  fixedPattern,
  times(12, shadowOf(TRAINED_PATTERNS)),
].flat();
