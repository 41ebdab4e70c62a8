// Templates for the images of experiments. Each file is extracted once, however many experiments use it.
import { availableParallelism } from 'node:os';
import pMap from 'p-map';
import { z } from 'zod';
import { type Dataset, shortText } from '../../datasets/types.js';
import { openRecogniser } from '../../../src/engine/open.js';
import type { Recogniser, RecogniserOptions, Template } from '../../../src/engine/types.js';
import { callback } from '../../../src/util/arguments.js';
import { InputError, UnusableCaptureError } from '../../../src/util/errors.js';
import type { Progress } from '../../../src/util/progress.js';
import type { ScoredImage, ScoreSet } from '../scores/score-set.js';

/** An image, a burst or a fused reference. */
export interface Extracted {
  /** Counts from 0. */
  readonly serial: number;
  readonly template: Template;
  /** Those of its files that are usable on their own. Each has its sample only `withBaseline`. */
  readonly files: readonly { readonly path: string; readonly fingerprint: string; readonly sample?: Uint8Array }[];
}

/** One for each image of a set; null for a refused one. */
export type Extractions = readonly (Extracted | null)[];

/** With the function's type on the way in too, so that the type of a call's options can be inferred. */
const optionalCallback = <Fn>(): z.ZodOptional<z.ZodType<Fn, Fn>> => (callback<Fn>() as z.ZodType<Fn, Fn>).optional();

/** The options of every job that extracts a dataset. */
export const engineOptions = {
  /** The name of a shipped model, or the path of a model file. */
  model: shortText.optional(),
  /** Threads to work on. One per core by default. */
  workers: z.int().min(0).max(256).optional(),
  /** A recogniser to use in place of `model` and `workers`. It is left open. */
  recogniser: z
    .custom<Recogniser>((value) => typeof Object(value).extract === 'function', 'expected a recogniser')
    .optional(),
  /** The images are crops of skin already. */
  roi: z.boolean().optional(),
  progress: optionalCallback<Progress>(),
  /** Told what was found in each dataset, before the long work starts. */
  onDataset: optionalCallback<(dataset: Dataset) => void>(),
};

/** Runs a job with the caller's recogniser, or with one of its own on every core. */
export async function withRecogniser<T>(
  { recogniser, model, workers = availableParallelism() }: RecogniserOptions & { recogniser?: Recogniser },
  job: (recogniser: Recogniser) => Promise<T>,
): Promise<T> {
  if (recogniser) return job(recogniser);
  const own = await openRecogniser({ model, workers });
  return job(own).finally(() => own.close());
}

/** A second call waits for each thread, so that none idles between two. */
export const concurrencyOf = (recogniser: Recogniser): number => 2 * Math.max(1, recogniser.threads);

export const pathsOf = ({ group, path, key }: ScoredImage): readonly string[] => group?.paths ?? [path ?? key];

/** Why there is no template. Reports get passed around, so it does not say where the files lie on this machine. */
export function refusalOf(error: unknown, paths: readonly string[]): string {
  if (error instanceof UnusableCaptureError) return error.advice;
  if (!(error instanceof InputError)) throw error;
  const cause = paths.reduce((message, path) => message.replaceAll(`${path}: `, ''), error.message);
  return cause.replace(/^./, (first) => first.toUpperCase());
}

export interface ScorerOptions {
  readonly roi?: boolean;
  /** Whether maximum curvature will be asked for. */
  readonly withBaseline?: boolean;
  /** Keep every score, for experiments that share pairs. */
  readonly remembers?: boolean;
  readonly progress?: Progress;
}

export class Extractor {
  private readonly known = new Map<string, Promise<Extracted | string>>();
  private readonly ofImages = new WeakMap<ScoreSet['images'], Promise<Extractions>>();
  /** How many templates there are so far. */
  protected count = 0;

  constructor(
    readonly recogniser: Recogniser,
    protected readonly options: ScorerOptions = {},
  ) {}

  /** Extracts every image, and notes on it its quality, or why it is refused or unreadable. */
  extract({ images }: ScoreSet): Promise<Extractions> {
    const extractImage = async (image: ScoredImage): Promise<Extracted | null> => {
      const found = await this.extractOnce(pathsOf(image), image.group?.kind);
      if (typeof found === 'string') image.refusal = found;
      else image.quality = found.template.quality;
      return typeof found === 'string' ? null : found;
    };
    const all = this.ofImages.get(images) ?? this.onAllThreads('Extracting', images, extractImage);
    this.ofImages.set(images, all);
    return all;
  }

  /** Works through the items, and tells the progress. */
  onAllThreads<Item, T>(stage: string, items: readonly Item[], work: (item: Item) => Promise<T>): Promise<T[]> {
    let done = 0;
    const advance = (): void => this.options.progress?.(stage, ++done, items.length);
    return pMap(items, (item) => work(item).finally(advance), { concurrency: concurrencyOf(this.recogniser) });
  }

  /** Resolves to the reason where there is no template. */
  private extractOnce(paths: readonly string[], kind?: 'frames' | 'samples'): Promise<Extracted | string> {
    const name = [kind, ...paths].join('\0');
    const found =
      this.known.get(name) ??
      (kind ? this.extractGroup(paths, kind) : this.extractFile(paths[0])).then(
        (made) => (typeof made === 'string' ? made : { ...made, serial: this.count++ }),
        (error: unknown) => refusalOf(error, paths),
      );
    this.known.set(name, found);
    return found;
  }

  private async extractFile(path: string): Promise<Omit<Extracted, 'serial'>> {
    const { roi, withBaseline } = this.options;
    const found = await this.recogniser.extract(path, { roi, withSample: withBaseline });
    return { template: found.template, files: [{ path, fingerprint: found.fingerprint, sample: found.sample }] };
  }

  private async extractGroup(paths: readonly string[], kind: string): Promise<Omit<Extracted, 'serial'> | string> {
    const singles = await Promise.all(paths.map((path) => this.extractOnce([path])));
    const usable = singles.filter((single) => typeof single !== 'string');
    if (usable.length === 0) return singles[0];
    // A burst goes through the engine whole, as at a door, where it may also be refused for showing two hands.
    const template =
      kind === 'frames'
        ? (await this.recogniser.extract(paths, { roi: this.options.roi })).template
        : await this.recogniser.fuse(usable.map((single) => single.template));
    return { template, files: usable.flatMap(({ files }) => files) };
  }
}
