import { readdirSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { compareImages, openRecogniser, readDataset } from '../../app/index.js';
import { dataPath, hasRealData } from '../support/data.js';

const THRESHOLD = 50;

describe.skipIf(!hasRealData)('real hands in scenes', () => {
  let engine;
  beforeAll(async () => (engine = await openRecogniser()));
  afterAll(() => engine.close());

  const filesIn = (folder) => readdirSync(dataPath(folder)).map((name) => dataPath(folder, name));
  const reference = dataPath('dorsal/images/person_002_db1_L1.png');

  async function usable(manifest) {
    const { rows } = await readDataset(dataPath(manifest));
    const read = rows.map((row) =>
      engine.extract(row.path).then(
        ({ template }) => [{ ...row, template }],
        () => [],
      ),
    );
    return (await Promise.all(read)).flat();
  }

  // In the last three, four probes were moved out of the picture.
  it.each([
    ['border', 39],
    ['light', 39],
    ['textured', 37],
    ['cluttered', 37],
    ['flicker', 36],
    ['equalised-crop', 35],
    ['guided', 36],
    ['dirty-glass', 36],
  ])('%s has no false match, and at least %i of 40 genuine pairs match', async (scene, least) => {
    const [references, probes] = await Promise.all(
      ['references', 'probes'].map((name) => usable(`scenes/${scene}/${name}.csv`)),
    );
    const matched = [];
    for (const probe of probes) {
      const comparisons = await engine.compare(
        probe.template,
        references.map(({ template }) => template),
      );
      matched.push(
        ...references
          .filter((_, k) => comparisons[k].score >= THRESHOLD)
          .map(({ subject }) => subject === probe.subject),
      );
    }
    expect(matched).not.toContain(false);
    expect(matched.length).toBeGreaterThanOrEqual(least);
  });

  it('refuses every scene with no hand', async () => {
    const reasons = await Promise.all(filesIn('no-hand').map(async (file) => (await engine.guide(file)).reason));
    expect(reasons).toEqual(Array(6).fill('no-hand'));
  });

  it.each([
    ['odd/two-hands.jpg', 'several-hands'],
    ['bursts/p002/2-half.jpg', 'partly-out-of-view'],
    ['bursts/p002/3-smeared.jpg', 'blurred'],
  ])('refuses %s as %s', async (file, reason) => {
    await expect(engine.extract(dataPath(file))).rejects.toMatchObject({ reason });
  });

  it('matches a hand beside a sheet of paper, and a whole arrival, but not one in which the hand changes', async () => {
    expect((await compareImages(engine, dataPath('odd/beside-a-sheet-of-paper.jpg'), reference)).match).toBe(true);
    const [arrival, enrolled] = [await engine.extract(filesIn('bursts/p002')), await engine.extract(reference)];
    expect((await engine.compare(arrival.template, [enrolled.template]))[0].score).toBeGreaterThan(THRESHOLD);
    await expect(engine.extract(filesIn('bursts/swap'))).rejects.toMatchObject({ reason: 'different-hands' });
  });
});
