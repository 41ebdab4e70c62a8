import { readdirSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { compareImages, openRecogniser, readDataset } from '../../app/index.js';
import { planExperiment } from '../../research/evaluation/experiment/experiment.js';
import { Scorer } from '../../research/evaluation/scoring/scoring.js';
import { ratesOf } from '../../research/evaluation/statistics/rates.js';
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

  async function ratesIn(scene) {
    const [references, probes] = ['references', 'probes'].map((name) => dataPath(`scenes/${scene}/${name}.csv`));
    const scorer = new Scorer(engine, { remembers: true });
    const alone = await scorer.scoreAlone((await planExperiment({ references, probes }, 1)).set, 'full');
    return { alone: ratesOf(alone.trials()), after: ratesOf((await scorer.withCohorts(alone, THRESHOLD)).trials()) };
  }

  it.each([
    ['border', 39],
    ['light', 39],
    ['textured', 37],
    ['cluttered', 37],
    ['flicker', 36],
    ['equalised-crop', 37],
    ['guided', 38],
    ['dirty-glass', 37],
    ['same-ink', 34],
    ['new-ink', 34],
    ['glare', 39],
    ['sleeves', 39],
    ['rolled', 38],
  ])(
    '%s has no false match even with no cohort, and with one at least %i of 40 genuine pairs match',
    async (scene, least) => {
      const { alone, after } = await ratesIn(scene);
      expect(alone.falseMatches(THRESHOLD)).toBe(0);
      expect(40 - after.falseNonMatches(THRESHOLD)).toBeGreaterThanOrEqual(least);
    },
  );

  it.each([
    ['blind', 20],
    ['mesh', 20],
    ['knitted-gloves', 0],
  ])('%s has no false match after the cohort, and at least %i of 40 genuine pairs match', async (scene, least) => {
    const { after } = await ratesIn(scene);
    expect(after.falseMatches(THRESHOLD)).toBe(0);
    expect(40 - after.falseNonMatches(THRESHOLD)).toBeGreaterThanOrEqual(least);
  });

  it('matches the settling and the sharp frame of a burst against a reference of three samples', async () => {
    const samples = [1, 2, 3].map((k) => engine.extract(dataPath(`dorsal/images/person_002_db1_L${k}.png`)));
    const enrolled = await engine.fuse((await Promise.all(samples)).map(({ template }) => template));
    const burst = await engine.extract(['4-settling', '5-sharp'].map((name) => dataPath(`bursts/p002/${name}.jpg`)));
    expect((await engine.compare(burst.template, [enrolled]))[0].score).toBeGreaterThan(76);
  });

  it('refuses no hand before a textured background', async () => {
    expect(await usable('scenes/textured/probes.csv')).toHaveLength(40);
  });

  it('refuses every glove', async () => {
    for (const name of ['references', 'probes']) expect(await usable(`scenes/gloves/${name}.csv`)).toEqual([]);
  });

  it.each(['border', 'cluttered'])('refuses the scenes of %s when they are declared crops', async (scene) => {
    const { rows } = await readDataset(dataPath(`scenes/${scene}/references.csv`));
    for (const { path } of rows) expect((await engine.guide(path, { roi: true })).reason).toBe('not-a-crop');
  });

  it.each(['p002', 'p005', 'p008'])(
    'loses little of %s to a spoiled frame, in a burst or an enrolment',
    async (person) => {
      const file = (name) => dataPath(`spoiled/${person}/${name}.jpg`);
      const [enrolled, good] = [await engine.extract(file('reference')), [0, 1, 2].map((k) => file(`good-${k}`))];
      for (const read of [engine.extract, engine.capture]) {
        const scoreOf = async (frames) =>
          (await engine.compare((await read(frames)).template, [enrolled.template]))[0].score;
        const alone = await scoreOf(good);
        for (const spoiled of ['cut-short', 'empty', 'glare', 'grey-below', 'half-lit', 'torn'])
          expect(await scoreOf([file(spoiled), ...good]), spoiled).toBeGreaterThan(Math.max(THRESHOLD, 0.75 * alone));
      }
    },
  );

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

  it('matches a hand beside a sheet of paper, and a whole burst, but not one in which the hand changes', async () => {
    expect((await compareImages(engine, dataPath('odd/beside-a-sheet-of-paper.jpg'), reference)).match).toBe(true);
    const [burst, enrolled] = [await engine.extract(filesIn('bursts/p002')), await engine.extract(reference)];
    expect((await engine.compare(burst.template, [enrolled.template]))[0].score).toBeGreaterThan(THRESHOLD);
    await expect(engine.extract(filesIn('bursts/swap'))).rejects.toMatchObject({ reason: 'different-hands' });
  });
});
