// Guards accuracy on a part of the real test set. The full figures are in docs/results.md.
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { compareImages, openGallery, openRecogniser, readDataset } from '../../app/index.js';
import { identityOf } from '../../research/datasets/labels.js';
import { ErrorRates } from '../../research/evaluation/statistics/rates.js';
import { cosine } from '../../research/evaluation/scoring/scoring.js';
import { dataPath, hasRealData, scratchFolders } from '../support/data.js';

const scratch = scratchFolders();

describe.skipIf(!hasRealData)('on real hands', () => {
  let engine;
  beforeAll(async () => (engine = await openRecogniser({ workers: 2 })));
  afterAll(() => engine.close());

  /** The first image of each of the first `hands` hands. */
  async function read(manifest, hands = 40) {
    const { rows } = await readDataset(dataPath(manifest));
    const firsts = rows
      .filter((row, k) => rows.findIndex((other) => identityOf(other) === identityOf(row)) === k)
      .slice(0, hands);
    return Promise.all(firsts.map(async (row) => ({ ...row, ...(await engine.capture(row.path)) })));
  }

  async function ratesOf(references, probes, scoresOf) {
    const [genuine, impostor] = [[], []];
    const rows = await Promise.all(
      probes.map((probe) =>
        scoresOf(
          probe.template,
          references.map(({ template }) => template),
        ),
      ),
    );
    rows.forEach((scores, p) =>
      scores.forEach((score, r) =>
        (identityOf(probes[p]) === identityOf(references[r]) ? genuine : impostor).push(score),
      ),
    );
    return new ErrorRates(genuine, impostor);
  }

  const full = async (probe, references) => (await engine.compare(probe, references)).map(({ score }) => score);

  it.each([
    ['dorsal/test-references.csv', 'dorsal/test-probes.csv'],
    ['dorsal/test-references.csv', 'dorsal/test-probes-free-pose.csv'],
    ['dorsal/test-references.csv', 'dorsal/test-probes-poor-capture.csv'],
    ['close-up/references.csv', 'close-up/probes.csv'],
  ])('separates %s from %s, with no false match by default', async (references, probes) => {
    const rates = await ratesOf(await read(references), await read(probes), full);
    expect(rates.eer()).toBeLessThanOrEqual(0.003);
    expect(rates.falseMatches(50)).toBe(0);
    expect(rates.falseNonMatches(50)).toBeLessThanOrEqual(2);
  });

  it.each([
    ['gcan', 0.012],
    ['kgcn', 0.015],
  ])('embeds them with %s', async (model, bound) => {
    const by = await openRecogniser({ model });
    const restored = async (manifest) =>
      Promise.all((await read(manifest, 76)).map(async (row) => ({ ...row, template: await by.restore(row.sample) })));
    const rates = await ratesOf(
      await restored('dorsal/test-references.csv'),
      await restored('dorsal/test-probes.csv'),
      (probe, references) => references.map(({ embedding }) => cosine(probe.embedding, embedding)),
    );
    await by.close();
    expect(rates.eer()).toBeLessThanOrEqual(bound);
  });

  it('names 97% of probes with one image per hand enrolled, and no impostor', async () => {
    const gallery = await openGallery({ db: path.join(scratch(), 'real.db'), create: true, recogniser: engine });
    for (const capture of await read('dorsal/test-references.csv'))
      await gallery.enroll(capture.subject, capture, { hand: capture.hand, secondHand: true });
    const probes = await read('dorsal/test-probes.csv', 60);
    const matches = await Promise.all(probes.map(async (probe) => (await gallery.identify(probe)).match));
    await gallery.close();
    expect(probes.slice(0, 40).filter(({ subject }, k) => matches[k] === subject).length / 40).toBeGreaterThanOrEqual(
      0.97,
    );
    expect(matches.slice(40)).toEqual(Array(20).fill(null));
  });

  it("matches every test person's burst against references of three and of four samples", async () => {
    const [references, probes] = await Promise.all(
      ['references', 'probes'].map(async (name) => (await readDataset(dataPath(`dorsal/test-${name}.csv`))).rows),
    );
    const leftOf = (rows, person) => rows.filter(({ subject, hand }) => subject === person && hand === 'left');
    const lowest = [...new Set(probes.map(({ subject }) => subject))].map(async (person) => {
      const samples = await Promise.all(leftOf(references, person).map(({ path }) => engine.extract(path)));
      const fused = [3, 4].map((count) => engine.fuse(samples.slice(0, count).map(({ template }) => template)));
      const burst = await engine.extract(leftOf(probes, person).map(({ path }) => path));
      return Math.min(...(await full(burst.template, await Promise.all(fused))));
    });
    expect(lowest).toHaveLength(38);
    expect(Math.min(...(await Promise.all(lowest)))).toBeGreaterThanOrEqual(50);
  });

  it('matches one capture in every format', async () => {
    const files = readdirSync(dataPath('formats'));
    expect(files).toHaveLength(12);
    for (const file of files) {
      expect(
        (await compareImages(engine, dataPath('formats', file), dataPath('dorsal/images/person_002_db1_L1.png'))).match,
        file,
      ).toBe(true);
    }
  });

  it.each([
    ['black', 'too-dark'],
    ['hand-without-veins', 'no-veins'],
    ['noise', 'too-noisy'],
    ['overexposed-outline', 'overexposed'],
    ['stripes', 'no-hand'],
    ['thumbnail', 'too-small'],
    ['white', 'overexposed'],
  ])('refuses %s as %s', async (name, reason) => {
    await expect(engine.extract(dataPath('unusable', `${name}.png`))).rejects.toMatchObject({ reason });
  });
});
