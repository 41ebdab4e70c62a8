import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { report } from '../../../research/report/report.js';
import { readDataset } from '../../../research/datasets/dataset.js';
import { writeManifest } from '../../../research/datasets/manifest.js';
import { provenanceOf } from '../../../research/training/saving.js';
import { dataPath, hasRealData } from '../../support/data.js';
import { lines, pageIn, smallDataset } from '../../support/evaluation.js';
import { writeTree } from '../../support/scores.js';

const { scratch, recogniser, folder, manifests, altered, run } = await smallDataset();

describe('what a report says of its model', () => {
  it('names a recalibrated model as such', async () => {
    const model = { ...recogniser.model, recalibrated: true };
    const { out, metrics } = await run({ ...manifests, recogniser: altered({ model }) });
    expect(metrics).toMatchObject({ name: 'veingraph gcan (recalibrated)', run: { model: { recalibrated: true } } });
    expect(pageIn(out).body.textContent).toContain(`recalibrated as ${model.calibrationId}`);
  });

  it('tells images that only the calibration has seen from those that trained the model', async () => {
    const file = path.join(folder, '2-1.png');
    const calibratedOn = provenanceOf([{ path: file, fingerprint: (await recogniser.extract(file)).fingerprint }]);
    const model = { ...recogniser.model, calibratedOn };
    const { metrics } = await run({ ...manifests, method: ['full', 'embedding'], recogniser: altered({ model }) });
    expect(metrics.systems.map(({ warnings }) => warnings)).toEqual([
      [expect.stringMatching(/^The score was calibrated on 1 of these images/)],
      [],
    ]);
  });

  it('states at the top that the model was trained on the images, and report keeps saying so', async () => {
    const file = path.join(folder, '2-1.png');
    const trainedOn = provenanceOf([{ path: file, fingerprint: (await recogniser.extract(file)).fingerprint }]);
    const { out, metrics } = await run({
      ...manifests,
      recogniser: altered({ model: { ...recogniser.model, trainedOn } }),
    });
    const topOf = (where) => pageIn(where).querySelector('header + .warning')?.textContent;
    expect(topOf(out)).toContain('The model was trained on 1 of these images');

    const again = scratch();
    const redrawn = await report({ scores: [path.join(out, 'scores.csv')], out: again });
    expect(redrawn.systems[0]).toEqual({ ...metrics, formatVersion: undefined, version: undefined, seed: undefined });
    expect(topOf(again)).toBe(topOf(out));

    const other = path.join(writeTree(scratch(), { 'other.txt': 'a a p 1' }), 'other.txt');
    await expect(report({ scores: [other], out })).rejects.toThrow(/holds the figures of another evaluation/);

    writeTree(out, { 'scores.csv': lines(out).slice(0, -1).join('\n') });
    expect((await report({ scores: [path.join(out, 'scores.csv')], out: again })).run).toBeNull();
  });
});

describe.skipIf(!hasRealData)('evaluate on real hands', () => {
  it('finds hands that were swapped in one session, as in the Wilches source, and nothing else', async () => {
    const read = async (name) => (await readDataset(dataPath('dorsal', name))).rows;
    const [references, probes] = [
      (await read('test-references.csv')).slice(0, 24),
      (await read('test-probes.csv')).slice(0, 18),
    ];
    const { subject } = probes.at(-1);
    const swapped = probes.map((row) =>
      row.subject === subject ? { ...row, hand: row.hand === 'left' ? 'right' : 'left' } : row,
    );
    const dataset = path.join(scratch(), 'all.csv');
    await writeManifest(dataset, [...references, ...swapped]);
    const { metrics } = await run({ dataset, protocol: 'cross-session' });
    expect(metrics.suspectLabels).toMatchObject([
      { kind: 'swapped-hands', ids: [`${subject}/left`, `${subject}/right`] },
    ]);
  });
});
