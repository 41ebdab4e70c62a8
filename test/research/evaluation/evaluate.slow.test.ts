import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { parseHTML } from 'linkedom';
import sharp from 'sharp';
import { mean, sampleStandardDeviation } from 'simple-statistics';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { evaluate } from '../../../research/evaluation/evaluate.js';
import { listPairs } from '../../../research/evaluation/list-pairs.js';
import { report } from '../../../research/report/report.js';
import { readDataset } from '../../../research/datasets/dataset.js';
import { writeManifest } from '../../../research/datasets/manifest.js';
import { openRecogniser } from '../../../src/engine/open.js';
import { provenanceOf } from '../../../src/engine/provenance.js';
import { sketchOf } from '../../../src/engine/template-codec.js';
import { syntheticPng } from '../../../research/synthetic/capture.js';
import { veingraph } from '../../support/cli.js';
import { dataPath, hasRealData, scratchFolders } from '../../support/data.js';
import { derivedModel } from '../../support/model.js';
import { writeTree } from '../../support/scores.js';

const scratch = scratchFolders();
const PEOPLE = [1, 2, 3, 4, 5];
let recogniser, folder, manifests;

const lines = (out) =>
  readFileSync(path.join(out, 'scores.csv'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => line.split(','));
const pageIn = (out) => parseHTML(readFileSync(path.join(out, 'report.html'), 'utf8')).document;
const templateOf = async (key) => (await recogniser.extract(path.join(folder, key))).template;

/** The real recogniser with some of its members replaced. */
const altered = (members) =>
  new Proxy(recogniser, { get: (real, name) => members[name] ?? real[name]?.bind?.(real) ?? real[name] });

async function run(options) {
  const out = path.join(scratch(), 'out');
  return { out, metrics: await evaluate({ recogniser, out, ...options }) };
}

beforeAll(async () => {
  recogniser = await openRecogniser();
  const black = await sharp({ create: { width: 300, height: 240, channels: 3, background: 'black' } })
    .png()
    .toBuffer();
  const files = { 'black.png': black, 'cut.png': black.subarray(0, 40) };
  for (const n of PEOPLE) for (const shot of [1, 2]) files[`${n}-${shot}.png`] = await syntheticPng(n, shot, 'fist');
  const manifest = (shot) => `path,subject,hand\n${PEOPLE.map((n) => `${n}-${shot}.png,subject-${n},left\n`).join('')}`;
  const refused = 'black.png,subject-1,left\ncut.png,subject-2,left\n';
  folder = writeTree(scratch(), { ...files, 'references.csv': manifest(1), 'probes.csv': manifest(2) + refused });
  manifests = { references: path.join(folder, 'references.csv'), probes: path.join(folder, 'probes.csv') };
});
afterAll(() => recogniser.close());

describe('evaluate', () => {
  it('scores every pair as compare does, counts refusals as false rejections, and erases its gallery', async () => {
    const [out, temporary] = [scratch(), scratch()];
    const flags = ['--references', manifests.references, '--probes', manifests.probes, '--out', out, '--json'];
    const result = await veingraph(['evaluate', ...flags], { env: { ...process.env, TMPDIR: temporary } });
    expect(result.code, result.stderr).toBe(0);
    expect(result.stderr).toContain('7 images, 5 people, 5 hands');
    expect(readdirSync(temporary)).toEqual([]);

    const [header, ...rows] = lines(out);
    expect(header.join()).toBe(
      'probe_key,probe_subject_id,bio_ref_key,bio_ref_subject_id,score,probe_quality,bio_ref_quality',
    );
    expect(rows).toHaveLength(35);
    expect(rows[1].slice(0, 4)).toEqual(['1-2.png', 'subject-1/left', '2-1.png', 'subject-2/left']);
    const references = await Promise.all(PEOPLE.map((n) => templateOf(`${n}-1.png`)));
    const compared = await recogniser.compare(await templateOf('3-2.png'), references);
    expect(rows.slice(10, 15).map((row) => Number(row[4]))).toEqual(compared.map(({ score }) => score));
    expect(rows.slice(25).map((row) => row.slice(4, 6))).toEqual(Array(10).fill(['NaN', '']));
    expect(rows[1].slice(5).map(Number)).toEqual([(await templateOf('1-2.png')).quality, references[1].quality]);
    expect(readFileSync(path.join(out, 'errors.csv'), 'utf8')).toMatch(
      /^refusal,black.png,subject-1.left,{7}.*too dark/m,
    );

    const metrics = result.json();
    expect(JSON.parse(readFileSync(path.join(out, 'metrics.json'), 'utf8'))).toEqual(metrics);
    const passing = (genuine) => rows.filter((row) => (row[1] === row[3]) === genuine && Number(row[4]) >= 50).length;
    expect(metrics).toMatchObject({
      warnings: [],
      pairs: { genuine: 7, impostor: 28 },
      comparedPairs: { genuine: 5, impostor: 20 },
      failureToAcquire: { rate: 2 / 7 },
      atDefaultThreshold: { threshold: 50, falseMatches: passing(false), misses: 7 - passing(true) },
      identification: {
        search: 'index',
        rank1: 5 / 7,
        shortlistRecall: 5 / 7,
        atDefaultThreshold: { falsePositives: 0 },
      },
      run: { model: { id: recogniser.model.id }, protocol: 'references-probes', seed: 1 },
    });
    expect(metrics.failureToAcquire.refused).toEqual([
      { key: 'black.png', reason: expect.stringContaining('too dark') },
      { key: 'cut.png', reason: expect.not.stringContaining(folder) },
    ]);
    expect(readdirSync(out)).toEqual(expect.arrayContaining(['promised-fmr.svg', 'error-discard.svg']));
    expect(pageIn(out).body.textContent).toContain('People who fail most');
    expect(pageIn(out).querySelectorAll('img')).toHaveLength(0);
  });

  it('compares no pair twice for the searches', async () => {
    const compare = vi.fn((probe, references) => recogniser.compare(probe, references));
    await run({ ...manifests, recogniser: altered({ compare }) });
    expect(compare.mock.calls.flatMap(([, references]) => references)).toHaveLength(25);
  });

  it('scores embeddings by their cosine, gives no nominal FMR for them, and shows pictures if asked', async () => {
    const { out, metrics } = await run({ ...manifests, method: 'embedding', withImages: true });
    const [probe, reference] = [(await templateOf('1-2.png')).embedding, (await templateOf('2-1.png')).embedding];
    expect(Number(lines(out)[2][4])).toBeCloseTo(
      probe.reduce((sum, value, at) => sum + value * reference[at], 0),
      9,
    );
    expect(metrics).toMatchObject({
      atDefaultThreshold: null,
      promisedFmr: [],
      identification: { search: 'exhaustive', atDefaultThreshold: null },
    });
    expect(pageIn(out).querySelectorAll('img').length).toBeGreaterThan(10);
  });

  it('overlays several methods, extracts each image once, and leaves no further system of an earlier run', async () => {
    const extract = vi.fn((...inputs) => recogniser.extract(...inputs));
    const method = ['shortlist', 'maximum-curvature', 'embedding'];
    const { out, metrics } = await run({ ...manifests, method, roi: false, recogniser: altered({ extract }) });
    expect(extract.mock.calls.map(([, options]) => options)).toEqual(Array(12).fill({ roi: false, withSample: true }));
    expect(metrics.systems.map(({ name, scoreFile }) => `${name}: ${scoreFile.name}`)).toEqual([
      'veingraph gcan (shortlist): scores.csv',
      'maximum curvature: scores-2.csv',
      'veingraph gcan (embedding): scores-3.csv',
    ]);
    expect(metrics.systems[1].auc).toBeGreaterThan(0.9);
    expect(metrics.differences).toHaveLength(2);
    const [ranked] = await recogniser.rank(await templateOf('1-2.png'), [sketchOf(await templateOf('2-1.png'))]);
    expect(Number(lines(out)[2][4])).toBeCloseTo(ranked, 5);

    await expect(report({ scores: [path.join(out, 'scores.csv')], out })).rejects.toThrow(/another evaluation/);
    await run({ ...manifests, method: 'embedding', out });
    expect(readdirSync(out).filter((name) => /^scores.*csv/.test(name))).toEqual(['scores.csv']);
  });

  it('scores fused references against bursts as the engine does', async () => {
    const files = {};
    for (const n of [1, 2])
      for (const shot of [1, 2, 3, 4, 5]) files[`p${n}/${shot}.png`] = await syntheticPng(n, shot, 'fist');
    const dataset = writeTree(scratch(), files);
    const { out, metrics } = await run({ dataset, samples: 2, frames: 2, method: ['full', 'maximum-curvature'] });
    const fileOf = (shot) => path.join(dataset, `p1/${shot}.png`);
    const samples = await Promise.all([1, 2].map(async (shot) => (await recogniser.extract(fileOf(shot))).template));
    const burst = await recogniser.extract([3, 4].map(fileOf));
    const [{ score }] = await recogniser.compare(burst.template, [await recogniser.fuse(samples)]);
    expect(lines(out)[1].slice(0, 5)).toEqual([
      'p1/3.png + p1/4.png',
      'p1/',
      'p1/1.png + p1/2.png',
      'p1/',
      String(score),
    ]);
    expect(metrics.systems).toMatchObject(Array(2).fill({ auc: 1, pairs: { genuine: 2, impostor: 2 } }));
    expect(metrics.warnings).toEqual(['Bursts of 2 frames leave 2 probe images unused.']);
  });

  it('scores each of several models, the baseline once, and tells models of one name by their files', async () => {
    const cwd = scratch();
    for (const name of ['a', 'b']) await derivedModel(path.join(cwd, name));
    const flags = ['--references', manifests.references, '--probes', manifests.probes, '--workers', '1', '--json'];
    const methods = ['--method', 'embedding', '--method', 'maximum-curvature'];
    const evaluateWith = (...models) =>
      veingraph(['evaluate', ...flags, ...methods, ...models.flatMap((model) => ['--model', model])], { cwd });
    expect(await evaluateWith('gcan', 'missing')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('missing'),
    });
    expect(readdirSync(cwd)).toEqual(['a', 'b']);

    const { systems, differences } = (await evaluateWith('a', 'b', 'a')).json();
    expect(systems.map(({ name, scoreFile }) => `${name}: ${scoreFile.name}`)).toEqual([
      'veingraph a (embedding): scores.csv',
      'maximum curvature: scores-2.csv',
      'veingraph b (embedding): scores-3.csv',
    ]);
    expect(systems[2].run.model.id).not.toBe(recogniser.model.id);
    expect(systems[2].run.command).toContain('--model a --model b');
    expect(differences).toHaveLength(2);
  });

  it('lists the pairs that it would score, in a file that it reads back as pairs and as scores', async () => {
    const out = scratch();
    const flags = ['--references', manifests.references, '--probes', manifests.probes, '--out', out, '--json'];
    const { file, ...counts } = (await veingraph(['evaluate', ...flags, '--pairs-only'])).json();
    expect([counts, readdirSync(out)]).toEqual([{ genuine: 7, impostor: 28 }, ['pairs.csv']]);
    const listed = readFileSync(file, 'utf8').trim().split('\n');
    const scored = lines((await run({ ...manifests, method: 'embedding' })).out);
    expect(listed.map((line) => line.split(',').slice(0, 4))).toEqual(scored.map((row) => row.slice(0, 4)));
    expect((await listPairs({ pairs: file, dataset: folder, out: scratch() })).genuine).toBe(7);
    writeTree(out, { 'mine.csv': listed.map((line, at) => `${line},${scored[at][4]}`).join('\n') });
    expect((await report({ scores: [path.join(out, 'mine.csv')], out })).pairs).toEqual(counts);
  });

  it("gives a researcher's scores of the listed pairs the conditions and repeats that its own methods get", async () => {
    const rows = PEOPLE.flatMap((n) => ['normal', '1'].map((kind, k) => `${folder}/${n}-${k + 1}.png,s${n},${kind}\n`));
    const dataset = path.join(
      writeTree(scratch(), { 'all.csv': `path,subject,condition\n${rows.join('')}` }),
      'all.csv',
    );
    const options = { dataset, trainShare: 0.4, seed: 0, method: 'embedding' };
    const { out, metrics } = await run({ ...options, repeats: 2 });
    const scores = [...lines(out), ...lines((await run({ ...options, seed: 1 })).out).slice(1)].map((row) => row[4]);
    const { file } = await listPairs({ ...options, repeats: 2, out: scratch() });
    const listed = readFileSync(file, 'utf8').trim().split('\n');
    const mine = writeTree(scratch(), {
      'whole.csv': listed.map((line, at) => `${line.replace('normal', 'Normal')},${scores[at]}`).join('\n'),
      'bare.csv': lines(out)
        .map((row) => row.slice(0, 5))
        .join('\n'),
    });
    const { systems } = await report({
      scores: ['whole.csv', 'bare.csv'].map((name) => path.join(mine, name)),
      seed: 0,
      out: scratch(),
    });
    expect(metrics.conditions).toHaveLength(2);
    expect(systems.map(({ conditions }) => conditions)).toEqual([metrics.conditions, metrics.conditions]);
    expect(systems[0].repeats).toEqual({ ...metrics.repeats, seenInTraining: [null, null] });
    expect((await listPairs({ pairs: file, out: scratch() })).genuine).toBe(6);
  });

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

  it('scores just the listed pairs, and says where one is a picture against itself', async () => {
    const pairs = path.join(
      writeTree(scratch(), { pairs: '1-2.png 1-1.png 1\n1-2.png 2-1.png 0\n3-1.png 3-1.png 1' }),
      'pairs',
    );
    const { out, metrics } = await run({ pairs, dataset: folder });
    expect(
      lines(out)
        .slice(1)
        .map((row) => [row[0], row[2], row[1] === row[3]]),
    ).toEqual([
      ['1-2.png', '1-1.png', true],
      ['1-2.png', '2-1.png', false],
      ['3-1.png', '3-1.png', true],
    ]);
    expect(metrics).toMatchObject({ auc: 1, identification: null, warnings: [expect.stringContaining('one picture')] });
  });

  it('repeats a split with the seeds that follow, and compares no pair twice', async () => {
    const rows = PEOPLE.flatMap((n) => [1, 2].map((shot) => `${folder}/${n}-${shot}.png,subject-${n}\n`));
    const dataset = path.join(
      writeTree(scratch(), { 'all.csv': `File,Who\n${rows.join('')}${folder}/black.png,subject-1` }),
      'all.csv',
    );
    const options = { dataset, columns: { path: 'File', subject: 'Who' }, trainShare: 0.6, method: 'shortlist' };
    const rank = vi.fn((...inputs) => recogniser.rank(...inputs));
    const { metrics } = await run({ ...options, seed: 3, repeats: 6, recogniser: altered({ rank }) });
    const pairs = rank.mock.calls.flatMap(([probe, sketches]) =>
      sketches.map((sketch) => `${probe.embedding[0]} ${sketch}`),
    );
    expect(new Set(pairs).size).toBe(pairs.length);

    const singles = [];
    for (const seed of metrics.repeats.seeds)
      singles.push((await run({ ...options, seed })).metrics.failureToAcquire.rate);
    expect(metrics.repeats.seeds).toEqual([3, 4, 5, 6, 7, 8]);
    expect(new Set(singles).size).toBe(2);
    expect(metrics.repeats.figures.failureToAcquire).toEqual({
      values: singles,
      mean: mean(singles),
      deviation: sampleStandardDeviation(singles),
    });
    expect(metrics.run.command).toContain('--repeats 6 --seed 3 --column path=File --column subject=Who');
  });

  it('tells the engine that every image and burst is a crop of skin', async () => {
    const extract = vi.fn((presentation) => recogniser.extract(presentation));
    const { metrics } = await run({ ...manifests, roi: true, frames: 2, recogniser: altered({ extract }) });
    expect(extract.mock.calls.some(([presentation]) => Array.isArray(presentation))).toBe(true);
    expect(extract.mock.calls.every(([, { roi }]) => roi)).toBe(true);
    expect(metrics.run.command).toContain('--roi');
  });

  it('refuses a doubtful experiment before any work', async () => {
    const probes = (row) =>
      path.join(writeTree(scratch(), { 'm.csv': `path,subject,hand\n${folder}/${row}` }), 'm.csv');
    const { references } = manifests;
    await expect(run({ references })).rejects.toThrow(/--references with --probes/);
    await expect(run({ ...manifests, protocol: 'all-pairs' })).rejects.toThrow(/Give one of these/);
    await expect(run({ references, probes: probes('gone.png,a,') })).rejects.toThrow(/has a bad row:\n {2}line 2/);
    await expect(run({ references, probes: probes('1-2.png,subject-1,') })).rejects.toThrow(
      /has no hand, but other images/,
    );
    await expect(run({ ...manifests, repeats: 3 })).rejects.toThrow(/--repeats needs a random split/);
    await expect(run({ ...manifests, frames: 3 })).rejects.toThrow(/No hand has 3 or more probe images/);
    await expect(run({ ...manifests, methods: ['full'] })).rejects.toThrow(/there is no option "methods"/);
    await expect(run({ ...manifests, method: ['full', 'best'] })).rejects.toThrow(/method.1: expected one of/);
    await expect(run({ ...manifests, seed: '7' })).rejects.toThrow(/seed: expected number/);
    await expect(run({ ...manifests, out: references })).rejects.toThrow(/Cannot write to the folder/);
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
