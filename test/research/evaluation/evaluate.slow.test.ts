import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { report } from '../../../research/report/report.js';
import { sketchOf } from '../../../src/engine/template-codec.js';
import { syntheticPng } from '../../../research/synthetic/capture.js';
import { veingraph } from '../../support/cli.js';
import { lines, pageIn, PEOPLE, smallDataset } from '../../support/evaluation.js';
import { derivedModel } from '../../support/model.js';
import { writeTree } from '../../support/scores.js';

const { scratch, recogniser, folder, manifests, altered, run } = await smallDataset();
const templateOf = async (key) => (await recogniser.extract(path.join(folder, key))).template;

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
    // Five probes against five references, and each reference against the other four for its cohort.
    expect(compare.mock.calls.flatMap(([, references]) => references)).toHaveLength(5 * 5 + 5 * 4);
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

  it('tells the engine that every image and burst is a crop of skin', async () => {
    const extract = vi.fn((presentation) => recogniser.extract(presentation));
    const { metrics } = await run({ ...manifests, roi: true, frames: 2, recogniser: altered({ extract }) });
    expect(extract.mock.calls.some(([presentation]) => Array.isArray(presentation))).toBe(true);
    expect(extract.mock.calls.every(([, { roi }]) => roi)).toBe(true);
    expect(metrics.run.command).toContain('--roi');
  });
});
