/**
 * Are the real test hands still found among many others?
 *   node dist/bench/gallery/accuracy.js [--synthetic 10000] [--probes test-probes.csv]...
 */
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import pMap from 'p-map';
import { type Gallery, openGallery } from '../../gallery/gallery.js';
import { CALLS_PER_THREAD } from '../../enroll/batch.js';
import type { UncheckedItem } from '../../enroll/unchecked.js';
import { identityOf } from '../../research/datasets/labels.js';
import type { DatasetRow } from '../../research/datasets/types.js';
import type { Capture } from '../../src/engine/types.js';
import { decodeImage, toImage } from '../../src/image/decode.js';
import { percent, printRecords, whole } from '../table.js';
import { exactShortlist, recallOf } from './figures.js';
import { captureAll, COMMON_OPTIONS, oneImageEach, openOnAllCores, rowsOf, syntheticHands } from './hands.js';

const { values: options } = parseArgs({
  options: { ...COMMON_OPTIONS, probes: { type: 'string', multiple: true, default: ['test-probes.csv'] } },
});
const recogniser = await openOnAllCores(options.model);

/** A refused probe counts as a miss. */
async function measure(
  gallery: Gallery,
  items: UncheckedItem[],
  rows: readonly DatasetRow[],
  captures: (Capture | null)[],
): Promise<Record<string, string | number>> {
  const enrolled = items.map(({ subject, hand = null, capture }) => ({
    identity: identityOf({ subject, hand }),
    embedding: capture.template.embedding,
  }));
  const searches = await pMap(
    rows.flatMap((row, i) => (captures[i] ? { row, template: captures[i].template } : [])),
    async ({ row, template }) => ({
      row,
      found: (await gallery.shortlist(template)).map(identityOf),
      exact: exactShortlist(template.embedding, enrolled),
      match: (await gallery.identify({ template })).match,
    }),
    { concurrency: recogniser.threads * CALLS_PER_THREAD },
  );
  const share = (test: (search: (typeof searches)[number]) => boolean): string => {
    const count = searches.filter(test).length;
    return `${percent(count / rows.length)} (${count} of ${rows.length})`;
  };
  return {
    'right hand in the shortlist': share(({ row, found }) => found.includes(identityOf(row))),
    'exact shortlist found by HNSW': percent(
      recallOf(
        searches.map(({ found }) => found),
        searches.map(({ exact }) => exact),
      ),
    ),
    identified: share(({ row, match }) => match === row.subject),
    'named wrongly': searches.filter(({ row, match }) => match !== null && match !== row.subject).length,
  };
}

const mirror = async ({ path: file }: DatasetRow): Promise<Buffer> =>
  toImage(await decodeImage(file))
    .flop()
    .png()
    .toBuffer();

const real = await oneImageEach(recogniser, await rowsOf(options.data, 'test-references.csv'));
const mirrored = await oneImageEach(recogniser, await rowsOf(options.data, 'train.csv'), mirror);
const synthetic = await syntheticHands(recogniser, Number(options.synthetic), options.scratch);
const probeSets = [];
for (const manifest of options.probes) {
  const rows = await rowsOf(options.data, manifest);
  probeSets.push({ manifest, rows, captures: await captureAll(recogniser, rows, (row) => row.path) });
}

const folder = mkdtempSync(path.join(options.scratch, 'accuracy-'));
const table = [];
try {
  for (const [among, others] of [
    [`${whole(mirrored.length)} mirrored real hands`, mirrored],
    [`${whole(synthetic.length)} synthetic hands and the mirrored ones`, [...synthetic, ...mirrored]],
  ] as const) {
    const db = path.join(folder, `${others.length}.db`);
    const gallery = await openGallery({ db, key: randomBytes(32).toString('hex'), create: true, recogniser });
    const items = [...real, ...others];
    await gallery.addUnchecked(items);
    for (const { manifest, rows, captures } of probeSets) {
      table.push({
        [`${real.length} real hands among`]: among,
        probes: manifest,
        ...(await measure(gallery, items, rows, captures)),
      });
    }
    await gallery.close();
  }
} finally {
  rmSync(folder, { recursive: true });
  await recogniser.close();
}
printRecords(table);
