/** The hand finder at work. The wasm back end must be in use. */
import { FINDER_CHANNELS, FINDER_GRID, FINDER_MAPS, finderInput } from '../image/finder-input.js';
import {
  type Box,
  type FinderMaps,
  type HandLocation,
  handsIn,
  LEAST_SKIN_IN_CROP,
  onOneArm,
  skinAt,
  skinShare,
} from '../image/locate.js';
import { resize } from '../image/opencv.js';
import { type Circle, cropPlane, drawPlane, largest, mapPlane, type Plane } from '../image/plane.js';
import { scoped, type Tensor, tf } from '../network/tf.js';
import { uNet } from '../network/u-net.js';
import { lookUp, toTensors } from '../network/weights.js';
import type { UNetWeights } from './part-file.js';

/** The network sees an image at about 128×96 pixels, as it did in training. */
const PIXELS_SEEN = 128 * 96;

/** A longer strip is squeezed. */
const MOST_CELLS = 16;

/** A hand under `radius`, or `radiusInDoubt`, in the network's pixels, is looked at again in a square about it. */
const SECOND_LOOK = { radius: 17, radiusInDoubt: 28, reach: 2.2, widening: 1.6, pixels: 112 * 112 };

/** Under this confidence, the maps are averaged with those of the image's three mirror images, which err differently. */
const SURE = 0.9;

/** Where no cell of the disc map reaches this logit, there is nothing to have doubts about. */
const FAINTEST_LOGIT = -3;

/** In drawn scenes, a disc under this confidence is as often something else as a hand. */
export const LEAST_CONFIDENCE = 0.8;

/** A second hand is at least this large beside the best, and not much less sure. Anything else is far off, or a sleeve. */
const RIVAL = { size: 0.6, doubt: 0.08 };

/** The best disc, and two that may rival it. */
const MOST_CANDIDATES = 3;

/** A mask is clear if this share of the image reaches this logit, and at most as much again is skin in doubt. */
const CLEAR_MASK = { logit: 2, leastShare: 0.04, doubt: 2 };

export interface Sighting {
  readonly maps: FinderMaps;
  readonly hand?: HandLocation;
  readonly rivals: readonly HandLocation[];
}

/** A disc, with the maps that show it best. */
export interface Candidate {
  readonly maps: FinderMaps;
  readonly hand: HandLocation;
}

/** Maps, with the discs in them. */
type Look = FinderMaps & { readonly hands: readonly HandLocation[] };

function hasClearMask({ skin: { data } }: FinderMaps): boolean {
  const [sure, likely] = [CLEAR_MASK.logit, 0].map((least) => data.filter((logit) => logit > least).length);
  return sure >= CLEAR_MASK.leastShare * data.length && likely <= CLEAR_MASK.doubt * sure;
}

function skinAlone(image: Plane, maps: FinderMaps): Plane {
  const skin = skinAt(maps, { x: 0, y: 0, scale: 1 }, image.width, image.height);
  return mapPlane(image, (level, i) => level * skin[i]);
}

function mayRival({ radius, confidence }: HandLocation, best: HandLocation): boolean {
  return radius >= RIVAL.size * best.radius && confidence >= best.confidence - RIVAL.doubt;
}

function boxAbout({ x, y, radius }: Circle, { width, height }: Plane): Box {
  const reach = SECOND_LOOK.reach * radius;
  const [left, top] = [x, y].map((centre) => Math.max(0, Math.floor(centre - reach)));
  return {
    left,
    top,
    width: Math.min(width, Math.ceil(x + reach) + 1) - left,
    height: Math.min(height, Math.ceil(y + reach) + 1) - top,
  };
}

const MIRRORS = [[1], [2], [1, 2]];

export function mapsOf(logits: Tensor, box: Box): FinderMaps {
  const [, height, width] = logits.shape;
  const values = logits.dataSync();
  const [skin, disc] = [0, 1].map((map) =>
    drawPlane(width, height, (x, y) => values[FINDER_MAPS * (y * width + x) + map]),
  );
  return { box, skin, disc };
}

export class Finder {
  private readonly tensors: Map<string, Tensor>;

  constructor(private readonly finder: UNetWeights) {
    this.tensors = toTensors(finder.weights);
  }

  look(image: Plane, box: Box = { ...image, left: 0, top: 0 }, pixels = PIXELS_SEEN): Look {
    const zoom = Math.sqrt(pixels / (box.width * box.height));
    const [width, height] = [box.width, box.height].map(
      (side) => FINDER_GRID * Math.min(MOST_CELLS, Math.max(1, Math.round((side * zoom) / FINDER_GRID))),
    );
    const values = finderInput(resize(cropPlane(image, box.left, box.top, box.width, box.height), width, height));
    return scoped(() => {
      const input = tf.tensor(values, [1, height, width, FINDER_CHANNELS]);
      const run = (images: Tensor): Tensor =>
        uNet(lookUp(this.tensors), { ...this.finder.spec, maps: FINDER_MAPS }, images);
      const logits = run(input);
      const read = (mean: Tensor): Look => {
        const maps = mapsOf(mean, box);
        return { ...maps, hands: handsIn(maps, image) };
      };
      const maps = read(logits);
      const { hands } = maps;
      const isSure =
        hands.length > 0 &&
        hands.every(({ radius, confidence }) => confidence >= SURE || radius < RIVAL.size * hands[0].radius);
      if (largest(maps.disc.data) < FAINTEST_LOGIT || isSure) return maps;
      const mirrored = MIRRORS.map((axes) => tf.reverse(run(tf.reverse(input, axes)), axes));
      return read(tf.div(tf.addN([logits, ...mirrored]), 1 + MIRRORS.length));
    });
  }

  /** Where there are several discs, those that `isCloth` takes for cloth are no hands. */
  find(image: Plane, isCloth: (candidate: Candidate) => boolean = () => false): Sighting {
    const whole = this.look(image);
    let seen = this.candidates(image, whole);
    // A clear mask with no disc: with the background taken away, the outline alone can show that it is a hand's.
    if (seen.length === 0 && hasClearMask(whole)) {
      const alone = skinAlone(image, whole);
      seen = this.candidates(alone, this.look(alone));
    }
    if (seen.length === 0) return { maps: whole, rivals: [] };
    const bare = seen.length > 1 ? seen.filter((candidate) => !isCloth(candidate)) : seen;
    const [{ maps, hand } = seen[0], ...others] = bare;
    const isApart = (other: Circle): boolean =>
      Math.hypot(other.x - hand.x, other.y - hand.y) > hand.radius && !onOneArm(whole, hand, other);
    return { maps, hand, rivals: others.map((other) => other.hand).filter(isApart) };
  }

  private candidates(image: Plane, whole: Look): Candidate[] {
    return whole.hands
      .filter((hand, _, [best]) => mayRival(hand, best))
      .slice(0, MOST_CANDIDATES)
      .map((hand) => this.confirm(image, whole, hand))
      .filter((seen): seen is Candidate => seen.hand !== undefined && seen.hand.confidence >= LEAST_CONFIDENCE);
  }

  private confirm(image: Plane, whole: FinderMaps, rough: HandLocation): Omit<Sighting, 'rivals'> {
    const radiusSeen = (rough.radius * 2 * whole.disc.width) / image.width;
    const first = { maps: whole, hand: rough };
    if (radiusSeen >= (rough.confidence < SURE ? SECOND_LOOK.radiusInDoubt : SECOND_LOOK.radius)) return first;
    const closer = (radius: number): Look =>
      this.look(image, boxAbout({ ...rough, radius }, image), SECOND_LOOK.pixels);
    // A crop that is all skin is taken for a close-up, which says nothing. The disc may have been only a part of the hand.
    const tight = closer(rough.radius);
    const maps = skinShare(tight) < LEAST_SKIN_IN_CROP ? tight : closer(SECOND_LOOK.widening * rough.radius);
    const hands = skinShare(maps) < LEAST_SKIN_IN_CROP ? maps.hands : [];
    const hand = hands.find(({ x, y, radius }) => Math.hypot(x - rough.x, y - rough.y) < radius);
    return hand && radiusSeen >= SECOND_LOOK.radius && hand.confidence < rough.confidence ? first : { maps, hand };
  }

  dispose(): void {
    for (const tensor of this.tensors.values()) tensor.dispose();
  }
}
