/** Dust, smears and pixel gain are the same in every capture, and line up whenever a warp leaves the picture where it was. */
import type { VeinPattern } from '../graph/pattern.js';
import { toMap } from '../image/map-grid.js';
import { type Point, ramp } from '../image/plane.js';
import { veinAt } from '../image/vein-map.js';
import { type Agreement, agreementOf } from './agreement.js';
import { inPlaceWarp, movementOf, type Placed } from './placement.js';
import { applyWarp, inverseOf, type Warp } from './warp.js';

/** From the first movement, in frame pixels, no mark overlaps itself; up to the second, a long or broad one may. */
const MOVEMENT = [28, 18] as const;

/** With the pictures laid on each other as they are, marks give at least about this share of the best warp's correlation. */
const IN_PLACE = [0.3, 0.65] as const;

/** From 0 to 1: how well the agreement is explained by what lies on the same pixels in some two captures of the patterns. */
function stillness(a: Placed, b: Placed, warp: Warp, correlation: number): number {
  let nearest = { movement: Infinity, from: warp, to: warp };
  for (const from of a.toSensor) {
    for (const to of b.toSensor) {
      const movement = movementOf(from, to, warp);
      if (movement < nearest.movement) nearest = { movement, from, to };
    }
  }
  const near = ramp(nearest.movement, ...MOVEMENT);
  if (near === 0) return 0;
  const inPlace = inPlaceWarp(nearest.from, nearest.to);
  return near * ramp(agreementOf(a.veins, b.veins, inPlace).correlation / correlation, ...IN_PLACE);
}

/** A vein is nearly straight for this many frame pixels from a node. Specks and smears are shorter. */
const LINE_REACH = 20;

/** A line within 3° of the sensor's rows or columns may be the sensor's own, or within 7° in a capture that had bands. */
const AXIS_SINE = { usual: 0.05, afterBands: 0.12 };

/** Of one map's straight stretches: how much the other shares, by the nodes' height, and the share that it contradicts. */
function linesAgainst(
  { graph, veins }: VeinPattern,
  other: Int8Array,
  warp: Warp,
  axisSine: number,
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
      if (Math.min(Math.abs(cos), Math.abs(sin)) > axisSine) shared += Math.max(0, Math.min(line, ...there));
      if (there[0] + there[1] + there[2] < 0) contradicted += line;
    }
  }
  return { shared: shared / height, contradicted: contradicted / own };
}

/** Marks agree alike in all directions, and veins mostly in one: from the first share of crosswise agreement to the second. */
const ISOTROPY = [0.24, 0.38] as const;

/** Stripes agree in one direction alone. So do plain hands, which are therefore suspected sooner only after bands. */
const STRIPES = { usual: [0.07, 0.03], afterBands: [0.11, 0.065] } as const;

/** What contradicted lines take from the shared ones. */
const CONTRADICTION = 0.1;

/**
 * What more is taken where the agreement looks like that of marks or stripes: a fixed part, a part by contradicted lines, and a part by how
 * far the correlation falls short of what one still hand and the marks reach together.
 */
const IF_SUSPECT = { lines: 0.06, contradiction: 0.7, shortfall: 0.45, correlation: 0.72 };

/** No two captures are nearer to a correlation of 1, unless they are copies. */
const LEAST_NOISE = 0.05;

/** Two hands under the same marks share lines up to about the first, and one hand with faint veins from about the second. */
const SHARED_LINES = [0.03, 0.11] as const;

/** Too little for a match whatever the patterns, and so what marks may add up to. */
const HARMLESS_CORRELATION = 0.22;

/**
 * The share of an agreement that is the hand's own. A hand that lies still counts in full if the maps share long lines and
 * neither has lines that the other contradicts; under the same marks, two hands each keep veins of their own.
 */
export function ownShare(a: Placed, b: Placed, warp: Warp, { correlation, crosswise }: Agreement): number {
  const still = correlation > HARMLESS_CORRELATION ? stillness(a, b, warp, correlation) : 0;
  if (still === 0) return 1;
  const kind = a.hadBands || b.hadBands ? 'afterBands' : 'usual';
  const [[unlike, like], axisSine] = [STRIPES[kind], AXIS_SINE[kind]];
  const striped = ramp(crosswise / correlation, unlike, like);
  const [forth, back] = [linesAgainst(a, b.veins, warp, axisSine), linesAgainst(b, a.veins, inverseOf(warp), axisSine)];
  // Noise contradicts lines too, in step with what it takes from the correlation.
  const contradicted = (forth.contradicted + back.contradicted) / 2 / Math.max(1 - correlation, LEAST_NOISE);
  const { lines, contradiction, shortfall, correlation: expected } = IF_SUSPECT;
  const ifSuspect = lines + contradiction * contradicted + shortfall * Math.max(0, expected - correlation);
  const suspect = Math.max(ramp(crosswise / correlation, ...ISOTROPY), striped);
  const doubt = CONTRADICTION * contradicted + suspect * ifSuspect;
  const trust = ramp((forth.shared + back.shared) / 2 - doubt, ...SHARED_LINES);
  return 1 - still * (1 - trust) * (1 - HARMLESS_CORRELATION / correlation);
}
