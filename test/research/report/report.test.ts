import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { parseHTML } from 'linkedom';
import sharp from 'sharp';
import { describe, expect, it } from 'vitest';
import { report } from '../../../research/report/report.js';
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
    expect(readdirSync(out).sort()).toEqual(
      [
        ...plots,
        'errors.csv',
        'errors-2.csv',
        'metrics.json',
        'report.html',
        'table.csv',
        'table.md',
        'table.tex',
      ].sort(),
    );
    expect(page.querySelectorAll('figure svg')).toHaveLength(plots.length);
    expect(read('det.svg')).toMatch(/good, EER 0%.*weak, EER \d/s);
    for (const name of plots) {
      expect(read(name)).not.toMatch(/NaN|Infinity/);
      const pixels = await sharp(path.join(out, name)).raw().toBuffer();
      expect([...pixels.subarray(0, 4)]).toEqual([255, 255, 255, 255]);
    }
    for (const name of ['.', ...readdirSync(out)]) expect(statSync(path.join(out, name)).mode & 0o077).toBe(0);
  });

  it('writes its main table three ways, with the paired difference and with names as text', async () => {
    const refusing = weak.map((row) => (row[0] === 'subject-1/left/2-0' ? row.with(4, NaN) : row));
    const names = ['=ours', 'a|b_c & 5% \\input{x}'];
    const { metrics, read } = await reportOn({ 'good.csv': good, 'weak.csv': refusing }, { names });
    const [{ figures }] = metrics.differences;
    const { eer, intervals } = metrics.systems[1];
    expect(figures.eer.value).toBe(eer);
    expect(figures.eer.interval[0]).toBeGreaterThan(0);
    expect(figures.auc.interval[1]).toBeLessThan(0);

    expect(read('table.csv').split('\n')).toEqual(
      expect.arrayContaining([
        'table,system,figure,value,low,high,deviation',
        `main,"'=ours",failureToAcquire,0,,,`,
        `main,${names[1]},failureToAcquire,${1 / 24},,,`,
        `main,${names[1]},eer,${eer},${intervals.eer},`,
        `differences,${names[1]} − =ours,eer,${eer},${figures.eer.interval},`,
      ]),
    );
    expect(read('table.md')).toContain('|  | =ours | a\\|b\\_c \\& 5% \\\\input{x} |');
    expect(read('table.md')).toMatch(/^\| FNMR at FMR 1% \| 0% \(0% to [\d.]+%\) \| [\d.]+% \(/m);
    expect(read('table.csv')).toContain('frrAtFar 0.01');
    const [printed] = read('table.tex').split('\\end{table*}');
    expect(printed).toContain('on 48 genuine and 528 impostor pairs, with 95\\% intervals');
    expect(printed.match(/(?<=^ {4})\w[^&\n]*(?= &)/gm)).toEqual([
      'Failure to acquire',
      'EER',
      'AUC',
      'FNMR at FMR 1\\%',
      'Rank-1 identification rate',
    ]);
    expect(read('table.tex')).toContain('a\\textbar{}b\\_c \\& 5\\% \\textbackslash{}input\\{x\\}');
    expect(read('table.tex')).not.toMatch(/[^\\]%|[^\p{ASCII}]/u);
  });

  it('gives a difference between two faultless systems an interval as wide as their own', async () => {
    const { metrics } = await reportOn({ 'a.csv': good, 'b.csv': generatedRows({ people: 6, seed: 2 }) });
    const [, bound] = metrics.intervals.eer;
    expect([metrics.eer, bound]).toEqual([0, 3 / 48]);
    for (const { interval } of Object.values(metrics.differences[0].figures)) expect(interval).toEqual([-bound, bound]);
  });

  it.each([
    [undefined, /^The options of report: expected object/],
    [{ scores: 'a.csv', out: 'out' }, /scores: expected array/],
    [{ scores: ['a.csv'], out: 'out', name: ['a'] }, /there is no option "name"/],
    [{ scores: ['a.csv'] }, /out: expected string/],
  ])('refuses the options %j', async (options, cause) => {
    await expect(report(options)).rejects.toThrow(cause);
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
    expect(JSON.parse(read('metrics.json')).eer).toBeNull();
    expect(readdirSync(out)).not.toContain('roc.svg');
    expect(readdirSync(out).filter((name) => name.includes('-2.'))).toEqual([]);
  });

  it('warns where the systems took different tests', async () => {
    const { page, metrics } = await reportOn({ 'a/scores.csv': good, 'b/scores.csv': weak.slice(24) });
    expect(metrics.differences).toEqual([]);
    expect(page.querySelector('.warning').textContent).toContain('different numbers of pairs');
    expect(page.querySelector('header p').textContent).toMatch(/a.scores\.csv · .*b.scores\.csv/);
  });

  it('promises no interval where there are too few people for one', async () => {
    const few = (seed) => generatedRows({ people: 4, gap: 2, seed });
    const { read, page } = await reportOn({ 'a.csv': few(1), 'b.csv': few(2) });
    expect(read('table.md')).toContain('Differences.');
    for (const text of [read('table.md'), read('table.tex'), page.querySelector('section').textContent])
      expect(text).not.toContain('95');
  });

  it('draws the crops and vein maps of failures, laid over each other, and removes them with the next report', async () => {
    const images = {
      '1.png': await syntheticPng(1, 1),
      '2.png': await syntheticPng(1, 2),
      'other.png': await syntheticPng(3, 1),
      'veinless.png': await syntheticPng(1, 3, 'fist', { veins: 0 }),
      'cut.png': 'no image',
    };
    const rows = [
      ['1.png', 'a', '2.png', 'a', 1],
      ['other.png', 'b', '2.png + 1.png', 'a', 0],
      ['veinless.png', 'a', '2.png', 'a', NaN],
      ['cut.png', 'a', '2.png', 'a', NaN],
    ];
    const { page, out } = await reportOn(
      { 'a.csv': rows },
      { withImages: true, imageRoot: writeTree(scratch(), images) },
    );
    const names = ['genuine-no1.png', 'impostor-no1.png', 'refused-no1.png'];
    const files = names.map((name) => path.join(out, 'failures', name));
    expect(readdirSync(path.join(out, 'failures'))).toEqual(names);
    expect(page.querySelectorAll('img[src^="data:image/jpeg"]')).toHaveLength(3);
    expect(await Promise.all(files.map(async (file) => (await sharp(file).metadata()).width / 224))).toEqual([5, 5, 3]);
    for (const file of files) expect(statSync(file).mode & 0o077).toBe(0);
    async function whiteShare(file) {
      const rgb = await sharp(file)
        .extract({ left: 896, top: 0, width: 224, height: 224 })
        .removeAlpha()
        .raw()
        .toBuffer();
      const total = (pick) => rgb.reduce((sum, red, i) => (i % 3 ? sum : sum + pick(red, rgb[i + 2])), 0);
      return total(Math.min) / total(Math.max);
    }
    expect(await whiteShare(files[0])).toBeGreaterThan(0.6);
    expect(await whiteShare(files[1])).toBeLessThan(0.4);

    await expect(reportOn({ 'a.csv': rows }, { withImages: true })).rejects.toThrow(/--image-root/);
    await reportOn({ 'a.csv': rows }, { out });
    expect(readdirSync(path.join(out, 'failures'))).toEqual([]);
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
    // It counts refusals, so its figures are our FAR and FRR.
    const [, atThousand, atTenThousand] = metrics.withRefusals.frrAtFar.map(({ frr }) => percent(frr));
    expect(stdout.trim().split('  ').slice(1)).toEqual([
      `eer ${percent(metrics.withRefusals.eer)}`,
      `fnmr@1e-3 ${atThousand}`,
      `fnmr@1e-4 ${atTenThousand}`,
      `rank1 ${percent(metrics.identification.rank1)}`,
      `genuine ${metrics.pairs.genuine}`,
      `impostor ${metrics.pairs.impostor}`,
    ]);
    expect(metrics.failureToAcquire.count).toBe(2);
  });
});
