import pMap from 'p-map';
import type { Extraction, Recogniser, Template } from '../../src/engine/types.js';
import { InputError, UnusableCaptureError } from '../../src/util/errors.js';
import type { Progress } from '../../src/util/progress.js';
import type { Method } from './metrics.js';
import type { ScoreSet } from './score-set.js';

/** Long enough that a message to a worker costs little beside the work, short enough to keep all of them busy. */
const BATCH_PAIRS = 64;

/** One for each image of the set; null for a refused one. */
export type Extractions = readonly (Extraction | null)[];

/** A second call waits for each thread, so that none idles between two. */
const concurrencyOf = (recogniser: Recogniser): number => 2 * Math.max(1, recogniser.threads);

/** Reports get passed around, so they name an image by its key and not by its place on this machine. */
function withoutPath(message: string, path: string): string {
  return message.replaceAll(`${path}: `, '').replace(/^./, (first) => first.toUpperCase());
}

/** Extracts every image, and notes on the refused and unreadable ones why. */
export async function extractImages(set: ScoreSet, recogniser: Recogniser, progress?: Progress): Promise<Extractions> {
  let done = 0;
  return pMap(
    set.images,
    async (image) => {
      const path = image.path ?? image.key;
      try {
        return await recogniser.extract(path);
      } catch (error) {
        if (error instanceof UnusableCaptureError) image.refusal = error.advice;
        else if (error instanceof InputError) image.refusal = withoutPath(error.message, path);
        else throw error;
        return null;
      } finally {
        progress?.('Extracting', ++done, set.images.length);
      }
    },
    { concurrency: concurrencyOf(recogniser) },
  );
}

/** Embeddings are unit vectors. */
export function cosine(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += a[at] * b[at];
  return sum;
}

function* batchesOf({ probes, length }: ScoreSet): Generator<number[]> {
  for (let pair = 0; pair < length;) {
    const batch = [pair++];
    while (batch.length < BATCH_PAIRS && probes[pair] === probes[batch[0]]) batch.push(pair++);
    yield batch;
  }
}

/** Fills in the set's scores. A pair with a refused image keeps its NaN. */
export async function scorePairs(
  set: ScoreSet,
  extractions: Extractions,
  { recogniser, method, progress }: { recogniser: Recogniser; method: Method; progress?: Progress },
): Promise<void> {
  const score = async (probe: Template, references: Template[]): Promise<number[]> =>
    method === 'embedding'
      ? references.map((reference) => cosine(probe.embedding, reference.embedding))
      : (await recogniser.compare(probe, references)).map((comparison) => comparison.score);

  let done = 0;
  await pMap(
    batchesOf(set),
    async (batch) => {
      const probe = extractions[set.probes[batch[0]]]?.template;
      const pairs = batch.filter((pair) => extractions[set.references[pair]]);
      const references = pairs.flatMap((pair) => extractions[set.references[pair]]?.template ?? []);
      if (probe && pairs.length > 0)
        (await score(probe, references)).forEach((value, at) => (set.scores[pairs[at]] = value));
      progress?.('Comparing', (done += batch.length), set.length);
    },
    { concurrency: concurrencyOf(recogniser) },
  );
}

export function countCopiedPairs(set: ScoreSet, extractions: Extractions): number {
  let count = 0;
  for (let pair = 0; pair < set.length; pair++) {
    const probe = set.isGenuine(pair) ? extractions[set.probes[pair]] : null;
    if (probe && probe.fingerprint === extractions[set.references[pair]]?.fingerprint) count++;
  }
  return count;
}
