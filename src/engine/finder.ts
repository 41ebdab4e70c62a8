/** The hand finder at work. The wasm back end must be in use. */
import { FINDER_CHANNELS, FINDER_GRID, FINDER_MAPS, finderInput } from '../image/finder-input.js';
import { type Box, type FinderMaps, type HandLocation, handsIn } from '../image/locate.js';
import { resize } from '../image/opencv.js';
import { type Circle, cropPlane, drawPlane, largest, type Plane } from '../image/plane.js';
import { scoped, type Tensor, tf } from '../network/tf.js';
import { uNet } from '../network/u-net.js';
import { lookUp, toTensors } from '../network/weights.js';
import type { UNetWeights } from './part-file.js';

/** The network sees an image at about 128×96 pixels, as it did in training. */
const PIXELS_SEEN = 128 * 96;

/** A longer strip is squeezed. */
const MOST_CELLS = 16;

/** A hand under the first radius, or the second if in doubt, in the network's pixels, is looked at again in a square about it. */
const SECOND_LOOK = { radius: 17, radiusInDoubt: 28, reach: 2.2, pixels: 112 * 112 };

/** Under this confidence, the maps are averaged with those of the image's three mirror images, which err differently. */
const SURE = 0.9;

/** Where no cell of the disc map reaches this logit, there is nothing to have doubts about. */
const FAINTEST_LOGIT = -3;

/** In drawn scenes, a disc under this confidence is as often something else as a hand. */
const LEAST_CONFIDENCE = 0.8;

/** A second hand is at least this large beside the best, and not much less sure. Anything else is far off, or a sleeve. */
const RIVAL = { size: 0.6, doubt: 0.08 };

export interface Sighting {
  readonly maps: FinderMaps;
  readonly hand?: HandLocation;
  readonly rivals: readonly HandLocation[];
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

function mapsOf(logits: Tensor, box: Box): FinderMaps {
  const [[, height, width], values] = [logits.shape, logits.dataSync()];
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

  look(image: Plane, box: Box = { ...image, left: 0, top: 0 }, pixels = PIXELS_SEEN): FinderMaps {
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
      const maps = mapsOf(logits, box);
      const hands = handsIn(maps, image);
      const isSure =
        hands.length > 0 &&
        hands.every(({ radius, confidence }) => confidence >= SURE || radius < RIVAL.size * hands[0].radius);
      if (largest(maps.disc.data) < FAINTEST_LOGIT || isSure) return maps;
      const mirrored = MIRRORS.map((axes) => tf.reverse(run(tf.reverse(input, axes)), axes));
      return mapsOf(tf.div(tf.addN([logits, ...mirrored]), 1 + MIRRORS.length), box);
    });
  }

  find(image: Plane): Sighting {
    const whole = this.look(image);
    const [first, ...others] = handsIn(whole, image);
    if (first === undefined) return { maps: whole, rivals: [] };
    const seen = [first, ...others.filter((other) => mayRival(other, first)).slice(0, 2)]
      .map((hand) => this.confirm(image, whole, hand))
      .filter(({ hand }) => hand !== undefined && hand.confidence >= LEAST_CONFIDENCE);
    const [hand, ...rest] = seen.map((sighting) => sighting.hand as HandLocation);
    const rivals = rest.filter(({ x, y }) => Math.hypot(x - hand.x, y - hand.y) > hand.radius);
    return { maps: seen[0]?.maps ?? whole, hand, rivals };
  }

  private confirm(image: Plane, whole: FinderMaps, rough: HandLocation): Omit<Sighting, 'rivals'> {
    const radiusSeen = (rough.radius * 2 * whole.disc.width) / image.width;
    const first = { maps: whole, hand: rough };
    if (radiusSeen >= (rough.confidence < SURE ? SECOND_LOOK.radiusInDoubt : SECOND_LOOK.radius)) return first;
    const maps = this.look(image, boxAbout(rough, image), SECOND_LOOK.pixels);
    const hand = handsIn(maps, image).find(({ x, y, radius }) => Math.hypot(x - rough.x, y - rough.y) < radius);
    return hand && radiusSeen >= SECOND_LOOK.radius && hand.confidence < rough.confidence ? first : { maps, hand };
  }

  dispose(): void {
    for (const tensor of this.tensors.values()) tensor.dispose();
  }
}
