import { personOf } from '../../datasets/labels.js';
import { InputError } from '../../../src/util/errors.js';
import { Random } from '../../random.js';
import type { Trials } from '../statistics/rates.js';

/** At 16 bytes per pair and its sorted copy, this is about what a 4 GB machine holds. */
export const MAX_PAIRS = 50_000_000;

const MAX_IMAGES = 1_000_000;

export interface ScoredImage {
  readonly key: string;
  /** Pairs with equal ids are genuine. */
  readonly id: string;
  readonly path?: string;
  readonly condition?: string | null;
  /** Set where this stands for several files: the frames of one presentation, or one hand's enrolled samples. */
  readonly group?: { readonly kind: 'frames' | 'samples'; readonly paths: readonly string[] };
  /** Why the image has no scores. */
  refusal?: string;
  /** Higher is better. Left out where it is not known. */
  quality?: number;
}

/** Numbers distinct names in sorted order, so that nothing seeded depends on the order of a file's rows. */
function numbered(names: readonly string[]): { numbers: Uint32Array; count: number } {
  const sorted = new Map([...new Set(names)].sort().map((name, at) => [name, at]));
  return { numbers: Uint32Array.from(names, (name) => sorted.get(name) ?? 0), count: sorted.size };
}

/** Scored pairs of images, in columns: pair `n` is `probes[n]` against `references[n]`, both places in `images`. */
export class ScoreSet {
  /** The number of each image's hand, and of its person. */
  readonly handOf: Uint32Array;
  readonly personOf: Uint32Array;
  readonly hands: number;
  readonly people: number;

  constructor(
    readonly images: readonly ScoredImage[],
    readonly probes: Uint32Array,
    readonly references: Uint32Array,
    readonly scores: Float64Array,
  ) {
    ({ numbers: this.handOf, count: this.hands } = numbered(images.map(({ id }) => id)));
    ({ numbers: this.personOf, count: this.people } = numbered(images.map(({ id }) => personOf(id))));
  }

  get length(): number {
    return this.scores.length;
  }

  isGenuine(pair: number): boolean {
    return this.handOf[this.probes[pair]] === this.handOf[this.references[pair]];
  }

  *genuinePairs(): Generator<number> {
    for (let pair = 0; pair < this.length; pair++) if (this.isGenuine(pair)) yield pair;
  }

  /** The same pairs. */
  withScores(scores: Float64Array): ScoreSet {
    return new ScoreSet(this.images, this.probes, this.references, scores);
  }

  /** The pairs in their order, in runs of one probe and at most this size. */
  *batches(size: number): Generator<number[]> {
    for (let pair = 0; pair < this.length;) {
      const batch = [pair++];
      while (batch.length < size && this.probes[pair] === this.probes[batch[0]]) batch.push(pair++);
      yield batch;
    }
  }

  trials(include: (pair: number) => boolean = () => true): Trials {
    const { scores, probes, references, personOf } = this;
    return (visit) => {
      for (let pair = 0; pair < scores.length; pair++) {
        if (include(pair))
          visit(scores[pair], this.isGenuine(pair), personOf[probes[pair]], personOf[references[pair]]);
      }
    };
  }

  /** Every genuine pair, and a random choice of impostor pairs where there are more than `impostors`. */
  sample(impostors: number, seed: number): ScoreSet {
    let left = this.length - [...this.genuinePairs()].length;
    if (left <= impostors) return this;
    const random = new Random('impostor sample', seed);
    const kept: number[] = [];
    for (let pair = 0, wanted = impostors; pair < this.length; pair++) {
      if (this.isGenuine(pair)) kept.push(pair);
      else if (random.chance(wanted / left--)) {
        kept.push(pair);
        wanted--;
      }
    }
    const [probes, references] = [this.probes, this.references].map((side) => Uint32Array.from(kept, (at) => side[at]));
    const scores = Float64Array.from(kept, (at) => this.scores[at]);
    return new ScoreSet(this.images, probes, references, scores);
  }
}

/** The pairs of one random split of the people. */
export interface SplitScores {
  readonly seed: number;
  readonly set: ScoreSet;
}

function grown<Column extends Uint32Array | Float64Array>(column: Column, larger: Column): Column {
  larger.set(column);
  return larger;
}

export class ScoreSetBuilder {
  /** The places of the images that were added under a name. */
  readonly places = new Map<string, number>();
  private readonly images: ScoredImage[] = [];
  private probes = new Uint32Array(1024);
  private references = new Uint32Array(1024);
  private scores = new Float64Array(1024);
  private length = 0;

  addImage(image: ScoredImage, name?: string): number {
    if (this.images.length === MAX_IMAGES) {
      throw new InputError(`there are more images than the limit of ${MAX_IMAGES.toLocaleString('en')}`);
    }
    if (name !== undefined) this.places.set(name, this.images.length);
    return this.images.push(image) - 1;
  }

  addPair(probe: number, reference: number, score: number): void {
    if (this.length === this.scores.length) this.grow();
    this.probes[this.length] = probe;
    this.references[this.length] = reference;
    this.scores[this.length++] = score;
  }

  build(): ScoreSet {
    const { images, probes, references, scores, length } = this;
    return new ScoreSet(images, probes.subarray(0, length), references.subarray(0, length), scores.subarray(0, length));
  }

  private grow(): void {
    if (this.length === MAX_PAIRS) {
      throw new InputError(`there are more pairs than the limit of ${MAX_PAIRS.toLocaleString('en')}`);
    }
    const capacity = Math.min(2 * this.length, MAX_PAIRS);
    this.probes = grown(this.probes, new Uint32Array(capacity));
    this.references = grown(this.references, new Uint32Array(capacity));
    this.scores = grown(this.scores, new Float64Array(capacity));
  }
}
