/** Dust, smears and pixel gain are the same in every capture, and line up whenever a warp leaves the picture where it was. */
import type { VeinPattern } from '../graph/pattern.js';
import { FRAME_CENTRE, HAND_FRAME, onSensor, type Placement, toMap } from '../image/map-grid.js';
import { type Point, ramp } from '../image/plane.js';
import { veinAt } from '../image/vein-map.js';
import type { Agreement } from './agreement.js';
import { applyWarp, inverseOf, scaleOf, similarity, type Warp } from './warp.js';

export interface Placed extends VeinPattern {
  /** From the pattern's frame to the sensor's pixels, for each capture that it was fused from. */
  readonly toSensor: readonly Warp[];
}

export function sensorWarp(placement: Placement): Warp {
  return similarity(
    [FRAME_CENTRE, FRAME_CENTRE],
    onSensor(placement, [FRAME_CENTRE, FRAME_CENTRE]),
    placement.scale,
    0,
  );
}

/** Points across the frame at which the hand's movement is measured. */
const PROBES = [0.3, 0.5, 0.7].flatMap((x) => [0.3, 0.5, 0.7].map((y): Point => [x * HAND_FRAME, y * HAND_FRAME]));

/** Marks no longer overlap after a movement of the first, in frame pixels, and fully overlap below the second. */
const OVERLAP = [5, 2.5] as const;

/** From 0 to 1: how nearly the warp lays some capture of one pattern on the same pixels as some capture of the other. */
function stillness(a: Placed, b: Placed, warp: Warp): number {
  const landed = PROBES.map((point) => applyWarp(warp, ...point));
  const targets = b.toSensor.map((toSensor) => landed.map((point) => applyWarp(toSensor, ...point)));
  let least = Infinity;
  for (const toSensor of a.toSensor) {
    const own = PROBES.map((point) => applyWarp(toSensor, ...point));
    for (const other of targets) {
      const squares = own.reduce((sum, [x, y], k) => sum + (x - other[k][0]) ** 2 + (y - other[k][1]) ** 2, 0);
      least = Math.min(least, Math.sqrt(squares / PROBES.length) / scaleOf(toSensor));
    }
  }
  return ramp(least, ...OVERLAP);
}

/** A vein runs on straight this far from a node, in frame pixels. Specks and smears do not. */
const LINE_REACH = 20;

/** Of one map's straight stretches: how much the other shares, by the nodes' height, and the share that it contradicts. */
function linesAgainst(
  { graph, veins }: VeinPattern,
  other: Int8Array,
  warp: Warp,
): { shared: number; contradicted: number } {
  let [height, own, shared, contradicted] = [1, 1, 0, 0];
  for (let node = 0; node < graph.x.length; node++) {
    const [cos, sin] = [Math.cos(graph.tangent[node]), Math.sin(graph.tangent[node])];
    for (const reach of [-LINE_REACH, LINE_REACH]) {
      const points = [0, reach / 2, reach].map((along): Point => [
        graph.x[node] + along * cos,
        graph.y[node] + along * sin,
      ]);
      const here = points.map(([x, y]) => veinAt(veins, toMap(x), toMap(y)));
      const there = points.map((point) => applyWarp(warp, ...point)).map(([x, y]) => veinAt(other, toMap(x), toMap(y)));
      const line = Math.max(0, Math.min(...here));
      height += here[0];
      own += line;
      shared += Math.max(0, Math.min(line, ...there));
      if (there[0] + there[1] + there[2] < 0) contradicted += line;
    }
  }
  return { shared: shared / height, contradicted: contradicted / own };
}

/** Marks agree alike in all directions, and veins mostly in one: from the first share of crosswise agreement to the second. */
const ISOTROPY = [0.27, 0.37] as const;

/** What a contradicted line costs where the agreement has one direction, and where it has none. */
const CONTRADICTION = { directed: 0.2, isotropic: 1.2 };

/** No two captures are nearer to a correlation of 1, unless they are copies. */
const LEAST_NOISE = 0.05;

/** Two hands under the same marks share lines up to about the first, and one hand with faint veins from about the second. */
const SHARED_LINES = [0.07, 0.17] as const;

/** What two different hands reach on a clean sensor, and so what marks may add up to. */
const HARMLESS_CORRELATION = 0.35;

/**
 * The share of an agreement that is the hand's own. A hand that lies still counts in full if the maps share long lines and
 * neither has lines that the other contradicts; under the same marks, two hands each keep veins of their own.
 */
export function ownShare(a: Placed, b: Placed, warp: Warp, { correlation, crosswise }: Agreement): number {
  const still = correlation > HARMLESS_CORRELATION ? stillness(a, b, warp) : 0;
  if (still === 0) return 1;
  const [forth, back] = [linesAgainst(a, b.veins, warp), linesAgainst(b, a.veins, inverseOf(warp))];
  const { directed, isotropic } = CONTRADICTION;
  const cost = directed + (isotropic - directed) * ramp(crosswise / correlation, ...ISOTROPY);
  // Noise contradicts lines too, in step with what it takes from the correlation.
  const contradicted = (forth.contradicted + back.contradicted) / 2 / Math.max(1 - correlation, LEAST_NOISE);
  const trust = ramp((forth.shared + back.shared) / 2 - cost * contradicted, ...SHARED_LINES);
  const credited = HARMLESS_CORRELATION + trust * (1 - HARMLESS_CORRELATION);
  return 1 - still * Math.max(0, 1 - credited / correlation);
}
