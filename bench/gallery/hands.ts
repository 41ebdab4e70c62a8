/** The hands that the benches fill their galleries with. */
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import path from 'node:path';
import { deserialize, serialize } from 'node:v8';
import pMap from 'p-map';
import writeFileAtomic from 'write-file-atomic';
import { CALLS_PER_THREAD } from '../../enroll/batch.js';
import type { UncheckedItem } from '../../enroll/unchecked.js';
import { readDataset } from '../../research/datasets/dataset.js';
import { identityOf } from '../../research/datasets/labels.js';
import type { DatasetRow } from '../../research/datasets/types.js';
import { DEFAULT_MODEL } from '../../src/engine/default-model.js';
import { openRecogniser } from '../../src/engine/open.js';
import type { Capture, ImageSource, Recogniser } from '../../src/engine/types.js';
import { decodeImage, toImage } from '../../src/image/decode.js';
import { UnusableCaptureError } from '../../src/util/errors.js';
import { packagePath } from '../../src/util/package.js';
import { syntheticPng } from '../../research/synthetic/capture.js';

/** Clear of the hands that models are trained and calibrated on. */
const FIRST_DISTRACTOR_HAND = 3_000_000;
const HANDS_PER_FILE = 250;

/** The options that the benches take, for `parseArgs`. */
export const COMMON_OPTIONS = {
  model: { type: 'string', default: DEFAULT_MODEL },
  data: { type: 'string', default: packagePath('..', 'shared', 'data', 'dorsal') },
  scratch: { type: 'string', default: path.join(tmpdir(), 'veingraph-bench') },
} as const;

export function openOnAllCores(model: string): Promise<Recogniser> {
  return openRecogniser({ model, workers: availableParallelism() });
}

/** One capture per item; null where it is refused. */
export function captureAll<T>(
  recogniser: Recogniser,
  items: readonly T[],
  imageOf: (item: T) => ImageSource | Promise<ImageSource>,
): Promise<(Capture | null)[]> {
  const capture = async (item: T): Promise<Capture | null> => {
    try {
      return await recogniser.capture(await imageOf(item));
    } catch (error) {
      if (error instanceof UnusableCaptureError) return null;
      throw error;
    }
  };
  return pMap(items, capture, { concurrency: recogniser.threads * CALLS_PER_THREAD });
}

export async function rowsOf(data: string, manifest: string): Promise<readonly DatasetRow[]> {
  return (await readDataset(path.resolve(data, manifest))).rows;
}

/** The first image of each hand in a manifest, ready to add. */
export async function oneImageEach(
  recogniser: Recogniser,
  rows: readonly DatasetRow[],
  imageOf: (row: DatasetRow) => ImageSource | Promise<ImageSource> = (row) => row.path,
): Promise<UncheckedItem[]> {
  const first = [...new Map(rows.toReversed().map((row) => [identityOf(row), row])).values()].reverse();
  const captures = await captureAll(recogniser, first, imageOf);
  return first.flatMap(({ subject, hand }, i) => (captures[i] ? { subject, hand, capture: captures[i] } : []));
}

export async function mirror({ path: file }: DatasetRow): Promise<Buffer> {
  return toImage(await decodeImage(file))
    .flop()
    .png({ compressionLevel: 0 })
    .toBuffer();
}

/** The first and the last image of each training hand, as it is and mirrored: about as many as an embedding is wide. */
export async function originalsOfCrowd(recogniser: Recogniser, data: string): Promise<Capture[]> {
  const rows = await rowsOf(data, 'train.csv');
  const items = [];
  for (const order of [rows, rows.toReversed()]) {
    items.push(...(await oneImageEach(recogniser, order)), ...(await oneImageEach(recogniser, order, mirror)));
  }
  return items.map(({ capture }) => capture);
}

/** Synthetic fists, like the real images, through the whole pipeline. Kept in `scratch` for later runs of the model. */
export async function syntheticHands(recogniser: Recogniser, count: number, scratch: string): Promise<UncheckedItem[]> {
  const folder = path.join(scratch, recogniser.model.id);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const captures: Capture[] = [];
  for (let first = 0; captures.length < count; first += HANDS_PER_FILE) {
    const file = path.join(folder, `synthetic-${first}.bin`);
    if (!existsSync(file)) {
      const hands = Array.from({ length: HANDS_PER_FILE }, (_, i) => FIRST_DISTRACTOR_HAND + first + i);
      const made = await captureAll(recogniser, hands, (hand) => syntheticPng(hand, 0, 'fist'));
      await writeFileAtomic(file, serialize(made.filter(Boolean)));
      console.error(`Rendered ${first + HANDS_PER_FILE} synthetic hands`);
    }
    captures.push(...(deserialize(readFileSync(file)) as Capture[]));
  }
  return captures.slice(0, count).map((capture, i) => ({ subject: `synthetic-${i}`, hand: null, capture }));
}
