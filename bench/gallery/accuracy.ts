/**
 * Are the real test hands still found among many others?
 *   node dist/bench/gallery/accuracy.js [--synthetic 2000] [--probes test-probes.csv]...
 */
import { parseArgs } from 'node:util';
import pMap from 'p-map';
import { CALLS_PER_THREAD } from '../../enroll/batch.js';
import type { Gallery } from '../../gallery/gallery.js';
import { withScratchGallery } from '../../gallery/scratch.js';
import { identityOf } from '../../research/datasets/labels.js';
import type { DatasetRow } from '../../research/datasets/types.js';
import type { Capture } from '../../src/engine/types.js';
import { INDEX_REFERENCES, SHORTLIST_HANDS } from '../../verify/limits.js';
import { percent, printRecords, whole } from '../table.js';
import { captureAll, COMMON_OPTIONS, mirror, oneImageEach, openOnAllCores, rowsOf, syntheticHands } from './hands.js';

const { values: options } = parseArgs({
  options: {
    ...COMMON_OPTIONS,
    synthetic: { type: 'string', default: '2000' },
    probes: { type: 'string', multiple: true, default: ['test-probes.csv'] },
  },
});
const recogniser = await openOnAllCores(options.model);

/** A refused probe counts as a false rejection. */
async function measure(
  gallery: Gallery,
  rows: readonly DatasetRow[],
  captures: (Capture | null)[],
): Promise<Record<string, string | number>> {
  const searches = await pMap(
    rows.flatMap((row, i) => (captures[i] ? { row, template: captures[i].template } : [])),
    async ({ row, template }) => ({
      row,
      wide: (await gallery.shortlist(template, INDEX_REFERENCES)).map(identityOf),
      ranked: (await gallery.shortlist(template, SHORTLIST_HANDS, { ranked: true })).map(identityOf),
      match: (await gallery.identify({ template })).match,
    }),
    { concurrency: recogniser.threads * CALLS_PER_THREAD },
  );
  const share = (test: (search: (typeof searches)[number]) => boolean): string => {
    const count = searches.filter(test).length;
    return `${percent(count / rows.length)} (${count} of ${rows.length})`;
  };
  return {
    [`in the index's ${INDEX_REFERENCES}`]: share(({ row, wide }) => wide.includes(identityOf(row))),
    [`in the ranking's ${SHORTLIST_HANDS}`]: share(({ row, ranked }) => ranked.includes(identityOf(row))),
    identified: share(({ row, match }) => match === row.subject),
    'named wrongly': searches.filter(({ row, match }) => match !== null && match !== row.subject).length,
  };
}

try {
  const real = await oneImageEach(recogniser, await rowsOf(options.data, 'test-references.csv'));
  const mirrored = await oneImageEach(recogniser, await rowsOf(options.data, 'train.csv'), mirror);
  const synthetic = await syntheticHands(recogniser, Number(options.synthetic), options.scratch);
  const probeSets: { manifest: string; rows: readonly DatasetRow[]; captures: (Capture | null)[] }[] = [];
  for (const manifest of options.probes) {
    const rows = await rowsOf(options.data, manifest);
    probeSets.push({ manifest, rows, captures: await captureAll(recogniser, rows, (row) => row.path) });
  }

  const table: Record<string, string | number>[] = [];
  await withScratchGallery({ recogniser }, async (gallery) => {
    await gallery.addUnchecked(real);
    for (const [among, added] of [
      [`${whole(mirrored.length)} mirrored real hands`, mirrored],
      [`those and ${whole(synthetic.length)} synthetic hands`, synthetic],
    ] as const) {
      await gallery.addUnchecked(added);
      for (const { manifest, rows, captures } of probeSets) {
        const figures = await measure(gallery, rows, captures);
        table.push({ [`${real.length} real hands among`]: among, probes: manifest, ...figures });
      }
    }
  });
  printRecords(table);
} finally {
  await recogniser.close();
}
