/** The hands that the benches fill their galleries with. */
import { availableParallelism } from 'node:os';
import pMap from 'p-map';
import { CALLS_PER_THREAD } from '../../enroll/batch.js';
import type { UncheckedItem } from '../../gallery/experiments.js';
import { readDataset } from '../../research/datasets/dataset.js';
import { identityOf } from '../../research/datasets/labels.js';
import type { DatasetRow } from '../../research/datasets/types.js';
import { openRecogniser } from '../../src/engine/open.js';
import type { Capture, ImageSource, Recogniser } from '../../src/engine/types.js';
import { decodeImage, toImage } from '../../src/image/decode.js';
import { UnusableCaptureError } from '../../src/util/errors.js';
import { sharedPath } from '../baseline.js';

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

export async function rowsOf(manifest: string): Promise<readonly DatasetRow[]> {
  return (await readDataset(sharedPath('data', 'dorsal', manifest))).rows;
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

async function mirror({ path: file }: DatasetRow): Promise<Buffer> {
  return toImage(await decodeImage(file))
    .flop()
    .png({ compressionLevel: 0 })
    .toBuffer();
}

/** The first and the last image of each training hand, as it is and mirrored. */
export async function originalsOfCrowd(recogniser: Recogniser): Promise<Capture[]> {
  const rows = await rowsOf('train.csv');
  const items = [];
  for (const order of [rows, rows.toReversed()]) {
    items.push(...(await oneImageEach(recogniser, order)), ...(await oneImageEach(recogniser, order, mirror)));
  }
  return items.map(({ capture }) => capture);
}
