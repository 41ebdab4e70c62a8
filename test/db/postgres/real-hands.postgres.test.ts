import pMap from 'p-map';
import { expect, onTestFinished, test } from 'vitest';
import { addUnchecked } from '../../../gallery/experiments.js';
import { readDataset } from '../../../research/datasets/dataset.js';
import { openRecogniser } from '../../../src/engine/open.js';
import { dataPath, hasRealData } from '../../support/data.js';
import { open, sqlitePlaces } from '../../support/gallery.js';
import { postgresPlaces } from '../../support/postgres.js';

const places = [sqlitePlaces(), postgresPlaces()];

test.skipIf(!hasRealData)(
  'both stores give the same decisions on the real test probes',
  async () => {
    const recogniser = await openRecogniser({ workers: 2 });
    onTestFinished(() => recogniser.close());
    const rowsOf = async (manifest) => (await readDataset(dataPath('dorsal', manifest))).rows;
    const captured = (rows) =>
      Promise.all(rows.map(async (row) => ({ ...row, capture: await recogniser.capture(row.path) })));
    // One image per hand, and the last people left out as impostors.
    const references = await captured((await rowsOf('test-references.csv')).filter((_, i) => i % 4 === 0).slice(0, 64));
    const probes = await captured((await rowsOf('test-probes.csv')).filter((_, i) => i % 3 === 0));

    const results = [];
    for (const newPlace of places) {
      const gallery = await open(await newPlace(), { recogniser });
      await addUnchecked(gallery, references);
      const decide = async ({ subject, capture }) => ({
        identification: await gallery.identify(capture),
        verification: await gallery.verify(subject, capture).catch(({ name }) => name),
      });
      results.push(await pMap(probes, decide, { concurrency: 4 }));
    }
    expect(results[1]).toEqual(results[0]);
    const named = results[0].filter(({ identification }, i) => identification.match === probes[i].subject);
    expect(named.length).toBeGreaterThan(probes.length / 2);
    expect(results[0].some(({ identification }) => identification.match === null)).toBe(true);
  },
  600_000,
);
