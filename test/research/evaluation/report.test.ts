import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { parseHTML } from 'linkedom';
import sharp from 'sharp';
import { describe, expect, it } from 'vitest';
import { report } from '../../../research/evaluation/report.js';
import { syntheticPng } from '../../../research/synthetic/capture.js';
import { veingraph } from '../../support/cli.js';
import { hasRealData, scratchFolders, sharedPath } from '../../support/data.js';
import { generatedRows, scoreCsv, writeTree } from '../../support/scores.js';

const scratch = scratchFolders();

async function reportOn(files, options = {}) {
  const folder = writeTree(
    scratch(),
    Object.fromEntries(Object.entries(files).map(([name, rows]) => [name, scoreCsv(rows)])),
  );
  const [scores, out] = [
    Object.keys(files).map((name) => path.join(folder, name)),
    options.out ?? path.join(folder, 'out'),
  ];
  const metrics = await report({ scores, out, ...options });
  const read = (name) => readFileSync(path.join(out, name), 'utf8');
  return { metrics, scores, out, read, page: parseHTML(read('report.html')).document };
}

const [good, weak] = [generatedRows({ people: 6 }), generatedRows({ people: 6, gap: 2 })];

describe('report', () => {
  it('overlays systems in plots that stand alone, in files that only their owner reads', async () => {
    const { metrics, out, read, page } = await reportOn({ 'good.csv': good, 'weak.csv': weak });
    expect(JSON.parse(read('metrics.json'))).toEqual(metrics);
    expect(metrics).toMatchObject({ eer: 0, auc: 1, systems: [{ name: 'good' }, { name: 'weak' }] });
    expect(metrics.systems[1].auc).toBeCloseTo(0.92, 1);

    const plots = ['cmc.svg', 'det.svg', 'fnir-fpir.svg', 'roc.svg', 'scores-2.svg', 'scores.svg'];
    expect(readdirSync(out).sort()).toEqual([...plots, 'metrics.json', 'report.html'].sort());
    expect(page.querySelectorAll('figure svg')).toHaveLength(plots.length);
    expect(read('det.svg')).toMatch(/good, EER 0%.*weak, EER \d/s);
    for (const name of plots) {
      expect(read(name)).not.toMatch(/NaN|Infinity/);
      const pixels = await sharp(path.join(out, name)).raw().toBuffer();
      expect([...pixels.subarray(0, 4)]).toEqual([255, 255, 255, 255]);
    }
    for (const name of ['.', ...readdirSync(out)]) expect(statSync(path.join(out, name)).mode & 0o077).toBe(0);
  });

  it('keeps names as text, and loads nothing from outside', async () => {
    const name = "</text></svg><img src=x onerror=alert(1)> & $' \u0007";
    const rows = good.map((row) => row.map((cell) => (typeof cell === 'string' ? `<script>${cell}` : cell)));
    const { page, out } = await reportOn({ 'a.csv': rows }, { names: [name], title: `</title>${name}` });
    expect(page.querySelectorAll('script, img, link, [src], [href]')).toHaveLength(0);
    expect(page.querySelector('h1').textContent).toContain('<img src=x onerror=alert(1)> &');
    expect((await sharp(path.join(out, 'scores.svg')).metadata()).format).toBe('svg');
  });

  it.each([
    ['no impostor pairs', good.filter((row) => row[1] === row[3])],
    ['no genuine pairs', good.filter((row) => row[1] !== row[3])],
    ['Most images were refused', good.map((row) => row.with(4, NaN))],
  ])("says so where there are %s, and leaves no earlier report's plots", async (cause, rows) => {
    const { out } = await reportOn({ 'a.csv': good, 'b.csv': weak });
    const { page, read } = await reportOn({ 'a.csv': rows }, { out });
    expect(page.querySelector('.warning').textContent).toContain(cause);
    expect(read('report.html')).not.toMatch(/NaN|undefined|Infinity|null/);
    expect(JSON.parse(read('metrics.json')).eer).toBe(cause.startsWith('no') ? null : 0.5);
    expect(readdirSync(out)).not.toContain('roc.svg');
    expect(readdirSync(out)).not.toContain('scores-2.svg');
  });

  it('warns where the systems took different tests', async () => {
    const { page } = await reportOn({ 'a/scores.csv': good, 'b/scores.csv': weak.slice(24) });
    expect(page.querySelector('.warning').textContent).toContain('different numbers of pairs');
    expect(page.querySelector('header p').textContent).toMatch(/a.scores\.csv · .*b.scores\.csv/);
  });

  it('shows pictures from the folder that it is given', async () => {
    const rows = [['1.png', 'a', '2.png', 'a', 1]];
    const imageRoot = writeTree(scratch(), { '1.png': await syntheticPng(1, 1), '2.png': await syntheticPng(1, 2) });
    const { page } = await reportOn({ 'a.csv': rows }, { withImages: true, imageRoot });
    expect(new Set([...page.querySelectorAll('img[src^="data:image/jpeg"]')].map((image) => image.src)).size).toBe(2);
    await expect(reportOn({ 'a.csv': rows }, { withImages: true })).rejects.toThrow(/--image-root/);
  });

  it('gives the same figures from the four-column file that it writes, through the command line', async () => {
    const { metrics, out } = await reportOn({ 'a.csv': weak }, { bob: true });
    const run = (...more) => veingraph(['report', path.join(out, 'scores.bob.txt'), '--out', out, ...more]);
    const { auc, eer, intervals, pairs, identification } = metrics;
    expect((await run('--json')).json()).toMatchObject({
      auc,
      eer,
      intervals,
      pairs,
      identification: { cmc: identification.cmc },
    });
    expect(await run('--bob')).toMatchObject({ code: 2, stderr: expect.stringContaining('would be overwritten') });
  });
});

const hasPython = spawnSync('python3', ['--version']).status === 0;

describe.skipIf(!hasRealData || !hasPython)('against the independent metrics.py', () => {
  it('agrees on scores with ties and refusals', async () => {
    const isRefused = (key) => /^subject-(3\/left\/2-0|5\/right\/1-1)$/.test(key);
    const rows = generatedRows({ people: 44, gap: 4 }).map((row) =>
      row.with(4, isRefused(row[0]) || isRefused(row[2]) ? NaN : Number(row[4].toFixed(1))),
    );
    const { metrics, scores } = await reportOn({ 'a.csv': rows });
    const { stdout } = spawnSync('python3', [sharedPath('baseline', 'metrics.py'), scores[0]], { encoding: 'utf8' });
    const percent = (rate) => `${(100 * rate).toFixed(2)}%`;
    const [, atThousand, atTenThousand] = metrics.fnmrAtFmr.map(({ fnmr }) => percent(fnmr));
    expect(stdout.trim().split('  ')).toEqual([
      `auc ${Number(metrics.auc.toPrecision(6))}`,
      `eer ${percent(metrics.eer)}`,
      `fnmr@1e-3 ${atThousand}`,
      `fnmr@1e-4 ${atTenThousand}`,
      `rank1 ${percent(metrics.identification.rank1)}`,
      `genuine ${metrics.pairs.genuine}`,
      `impostor ${metrics.pairs.impostor}`,
    ]);
    expect(metrics.failureToAcquire.count).toBe(2);
  });
});
