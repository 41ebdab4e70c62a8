/** Clean hand frames, from which the mapper's training captures are made. All show hands of one side. */
import { type Stages, stagesIfUsable } from '../../src/engine/extract.js';
import type { Engine } from '../../src/engine/local.js';
import { fingerprintOf, type SeenImage } from '../../src/engine/provenance.js';
import type { Template } from '../../src/engine/types.js';
import { patternOf } from '../../src/graph/pattern.js';
import { decodeImage } from '../../src/image/decode.js';
import { HAND_FRAME, MAP_SIDE, MAP_STEP, toFrame } from '../../src/image/map-grid.js';
import { blur, distanceToZero } from '../../src/image/opencv.js';
import { drawPlane, mapPlane, mirrored, type Plane, ramp } from '../../src/image/plane.js';
import { findRidges, type Ridges } from '../../src/image/ridges.js';
import { fusePatterns } from '../../src/match/fusion.js';
import type { Alignment } from '../../src/match/geometric-check.js';
import { composed, inverseOf, type Warp, warpThrough } from '../../src/match/warp.js';
import { Random } from '../random.js';
import { inBytes } from '../synthetic/coverings.js';
import { bodyAt, makeBody } from '../synthetic/body.js';
import { randomPose, skinLight } from '../synthetic/capture.js';
import { absorptionAt, makeSkin } from '../synthetic/skin.js';
import { PLAIN_MAPPER } from './plain-map.js';

export interface Source {
  readonly frame: Plane<Uint8Array>;
  /** On the map's grid: the frame without its veins, the depth inside the skin (negative outside), and the vein map to learn. */
  readonly shading: Plane<Uint8Array>;
  readonly depth: Plane<Int8Array>;
  readonly target: Plane<Int8Array>;
  /** The skin's usual level, in bytes. */
  readonly level: number;
  /** For a made-up hand: from its frame to coordinates that its whole family shares. */
  readonly spots?: Warp;
}

/** Two sources by their numbers, and the warp from the first to the second. */
export type Pairing = readonly [first: number, second: number, warp: Warp];

export interface HandSources {
  readonly sources: Source[];
  readonly templates: Template[];
  readonly genuine: Pairing[];
  readonly seen: SeenImage[];
}

/** Wider than a vein, in map pixels. */
const SHADING_SIGMA = 3.5;

/** Depths matter only near the outline. */
const DEEPEST = 60;

function sourceOf({ frame, image, depth, level }: Ridges, veins: Int8Array): Source {
  const skin = mapPlane({ ...image, data: depth }, (inside) => ramp(inside, 2, 10));
  const outside = distanceToZero(mapPlane(skin, (_, i) => Number(depth[i] === 0))).data;
  const [lit, covered] = [mapPlane(image, (value, i) => value * skin.data[i]), skin].map(
    (plane) => blur(plane, SHADING_SIGMA).data,
  );
  const shading = mapPlane(image, (value, i) => value + skin.data[i] * (lit[i] / (covered[i] + 1e-6) - value));
  const signed = Int8Array.from(
    depth,
    (inside, i) => Math.min(inside, DEEPEST) - Math.min(MAP_STEP * outside[i], DEEPEST),
  );
  return {
    frame: inBytes(frame),
    shading: inBytes(shading),
    depth: { ...image, data: signed },
    target: { ...image, data: veins },
    level: 255 * level,
  };
}

/** For each of the others: the warp from the first to it, and how well their descriptors then correlate. */
export function alignAll({ matcher }: Engine, first: Template, others: readonly Template[]): (Alignment | undefined)[] {
  return others.map((other) => matcher.align(first, other));
}

/** Each capture's target is the plain map of all that align with it, fused, which has little of one day's hair and noise. */
export async function realSources(engine: Engine, files: readonly string[], mirror: boolean): Promise<HandSources> {
  const seen: SeenImage[] = [];
  const captures: Stages[] = [];
  for (const file of files) {
    const image = await decodeImage(file);
    seen.push({ path: file, fingerprint: fingerprintOf(image) });
    const stages = stagesIfUsable(mirror ? mirrored(image) : image, engine);
    if (stages) captures.push(stages);
  }
  const templates = captures.map(({ pattern }) => engine.matcher.template(pattern));
  const genuine = templates.flatMap((template, first) =>
    templates.flatMap((other, second): Pairing[] => {
      const link = first < second ? engine.matcher.link(template, other, (own) => own) : undefined;
      return link
        ? [
            [first, second, link.warp],
            [second, first, inverseOf(link.warp)],
          ]
        : [];
    }),
  );
  const plain = captures.map(({ ridges }, k) => ({ ...templates[k], ...PLAIN_MAPPER.map(ridges) }));
  const sources = captures.map(({ ridges }, own) => {
    const others = genuine.flatMap(([first, second, warp]) =>
      first === own ? [{ pattern: plain[second], warp }] : [],
    );
    return sourceOf(ridges, fusePatterns(plain[own], others).veins);
  });
  return { sources, templates, genuine, seen };
}

/** The mapper's synthetic hands are numbered from here, clear of all others. */
const FIRST_MAPPER_HAND = 4_000_000;

/** The hand as the finder would frame it, give or take. */
const FRAMING = {
  width: HAND_FRAME,
  height: HAND_FRAME,
  unit: 84,
  centre: [0.5, 0.5],
  stray: 0.08,
  turn: 0,
  wobble: 0.15,
} as const;

/** Hands share their outline and tendons in families of this many, so that only veins tell them apart. */
const FAMILY = 2;
const CAPTURES = 2;

/** The shares of hands that are open, and that have very few veins. */
const SHARES = { open: 0.7, sparse: 0.08 };

/** Two captures of a made-up hand, with no noise. The target is the map of its veins alone, without tendons or outline. */
export function syntheticSources({ matcher, mapper }: Engine, number: number): HandSources {
  const random = new Random('source', number);
  const skin = makeSkin(FIRST_MAPPER_HAND + number, random.chance(SHARES.sparse) ? 1 + random.below(4) : Infinity);
  const open = random.chance(SHARES.open);
  const contrast = random.between(0.14, 0.3);
  const falloff = random.logBetween(0.1, 0.5);
  const captures = Array.from({ length: CAPTURES }, () => {
    const posture = open ? { spread: random.between(0.03, 0.3), creases: random.between(0, 0.12) } : {};
    const body = makeBody(FIRST_MAPPER_HAND + Math.floor(number / FAMILY), random, posture);
    const { toHand } = randomPose(random, FRAMING, 1);
    const veins = drawPlane(HAND_FRAME, HAND_FRAME, () => 0);
    const image = drawPlane(HAND_FRAME, HAND_FRAME, (column, row) => {
      const [x, y] = toHand([column, row]);
      const passed = (veins.data[row * HAND_FRAME + column] = 1 - contrast * absorptionAt(skin, x, y));
      return 0.03 + 0.75 * passed * ramp(bodyAt(body.depth, x, y), 0, 0.03) * skinLight(body, falloff, x, y);
    });
    const inside = drawPlane(MAP_SIDE, MAP_SIDE, (x, y) => bodyAt(body.depth, ...toHand([toFrame(x), toFrame(y)])));
    const place = { left: 0, top: 0, skin: Uint8Array.from(inside.data, (depth) => Number(depth > 0.01)) };
    const maps = PLAIN_MAPPER.map(findRidges({ ...place, image: veins }));
    const spots = warpThrough((point) => {
      const [x, y] = toHand(point);
      return [FRAMING.width / 2 + FRAMING.unit * x, FRAMING.width / 2 + FRAMING.unit * y];
    });
    const ridges = findRidges({ ...place, image });
    return { source: { ...sourceOf(ridges, maps.veins), spots }, ridges };
  });
  const sources = captures.map(({ source }) => source);
  return {
    sources,
    templates: [matcher.template(patternOf(mapper.map(captures[0].ridges), { x: 0, y: 0, scale: 1 }, 0))],
    genuine: [0, 1].map((k) => [k, 1 - k, composed(sources[k].spots, inverseOf(sources[1 - k].spots))]),
    seen: [],
  };
}

/**
 * Each capture against those of the other hands of its family, with their outlines laid on each other. Without these,
 * the mapper would learn to match the webs of the fingers, which line up in every genuine pair.
 */
export function familyPairings(sources: readonly Source[]): Pairing[] {
  return sources.flatMap(({ spots }, second) => {
    const [familyStart, handStart] = [FAMILY * CAPTURES, CAPTURES].map((size) => second - (second % size));
    return sources
      .slice(familyStart, handStart)
      .map((other, k): Pairing => [familyStart + k, second, composed(other.spots as Warp, inverseOf(spots as Warp))]);
  });
}
