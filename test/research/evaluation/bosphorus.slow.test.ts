import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import * as bmp from 'bmp-ts';
import sharp from 'sharp';
import { beforeAll, expect, it } from 'vitest';
import { readDataset } from '../../../research/datasets/dataset.js';
import { rowsToFitOn } from '../../../research/training/arguments.js';
import { syntheticPng } from '../../../research/synthetic/capture.js';
import { packagePath } from '../../../src/util/package.js';
import { veingraph } from '../../support/cli.js';
import { scratchFolders } from '../../support/data.js';
import { writeTree } from '../../support/scores.js';

const scratch = scratchFolders();
const SHOTS = ['norm_1', 'norm_2', 'bag_1', 'act_1', 'ice_1'];
const PEOPLE = 10;

/** Open hands before a light background, with the database's size, format and names. */
async function standIn() {
  const files = { 'bosphorus/left/Thumbs.db': '' };
  for (let n = 1; n <= PEOPLE; n++) {
    for (const [capture, shot] of SHOTS.entries()) {
      const { data: grey, info } = await sharp(await syntheticPng(n, capture, 'open-light'))
        .toColourspace('b-w')
        .raw()
        .toBuffer({ resolveWithObject: true });
      expect(info).toMatchObject({ width: 300, height: 240 });
      const data = Buffer.from([...grey].flatMap((level) => [255, level, level, level]));
      files[`bosphorus/left/p${n}/p${n}_left_${shot}.bmp`] = bmp.encode({ ...info, data, bitPP: 24 }).data;
    }
  }
  return writeTree(scratch(), files);
}

let cwd, result;

beforeAll(async () => {
  const [, command] = /^veingraph (evaluate bosphorus .*)$/m.exec(
    readFileSync(packagePath('docs/research.md'), 'utf8'),
  );
  cwd = await standIn();
  result = await veingraph([...command.split(' '), '--json'], { cwd });
});

it('rejects at most one genuine pair in twenty at the default threshold', () => {
  expect(result.json().atDefaultThreshold.frr).toBeLessThanOrEqual(0.05);
});

it('runs the documented Bosphorus command on a stand-in, on people whom training leaves alone', async () => {
  expect(result.code, result.stderr).toBe(0);

  const { systems, differences } = result.json();
  expect(systems.map(({ run }) => run.method)).toEqual(['full', 'maximum-curvature']);
  expect(differences[0].figures.eer.interval).toHaveLength(2);
  for (const system of systems) {
    expect(system).toMatchObject({ pairs: { genuine: 50, impostor: 250 }, failureToAcquire: { count: 0 } });
    expect(system.auc).toBeGreaterThan(0.9);
    expect(system.conditions.map(({ condition, pairs }) => `${condition} ${pairs.genuine}`)).toEqual([
      'normal 5',
      'activity 10',
      'bag 10',
      'ice 10',
    ]);
  }
  expect(systems[0].atDefaultThreshold.falseMatches).toBe(0);

  const out = path.join(cwd, 'results');
  expect(readdirSync(out)).toEqual(expect.arrayContaining(['conditions.svg', 'table.csv', 'table.md', 'table.tex']));
  const scores = readFileSync(path.join(out, 'scores.csv'), 'utf8');
  const trained = rowsToFitOn((await readDataset(path.join(cwd, 'bosphorus'))).rows, {
    protocol: 'bosphorus',
    seed: 1,
  });
  expect(trained.map(({ key }) => scores.includes(key))).toEqual(Array(25).fill(false));
});
