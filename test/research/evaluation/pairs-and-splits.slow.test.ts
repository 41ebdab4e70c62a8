import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { mean, sampleStandardDeviation } from 'simple-statistics';
import { describe, expect, it, vi } from 'vitest';
import { listPairs } from '../../../research/evaluation/list-pairs.js';
import { report } from '../../../research/report/report.js';
import { veingraph } from '../../support/cli.js';
import { lines, PEOPLE, smallDataset } from '../../support/evaluation.js';
import { writeTree } from '../../support/scores.js';

const { scratch, recogniser, folder, manifests, altered, run } = await smallDataset();

describe('lists of pairs and repeated splits', () => {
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
});
