import { copyFileSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { veingraph } from '../../support/cli.js';
import { dataPath, hasRealData, scratchFolders } from '../../support/data.js';

const scratch = scratchFolders();

test.skipIf(!hasRealData).each([
  ['2feba05', 17],
  ['0b3fc90', 16],
])('checks and backs up a gallery of release %s without changing it, and restores it', async (release, samples) => {
  const [cwd, released] = [scratch(), dataPath('released', `gallery-${release}.db`)];
  const db = path.join(cwd, 'veingraph.db');
  copyFileSync(released, db);
  const run = (args, digit = '1') =>
    veingraph([...args.split(' '), '--json'], { cwd, env: { ...process.env, VEINGRAPH_KEY: digit.repeat(64) } });

  expect(await run('list', '2')).toMatchObject({ code: 2, stderr: expect.stringContaining('not the key') });
  const report = (await run('check')).json();
  expect(report.samples).toBe(samples);
  expect(report.problems.filter((problem) => !problem.includes('needs new templates'))).toEqual([]);
  expect((await run('backup monday.db')).json()).toMatchObject({ samples });
  expect(readFileSync(db).equals(readFileSync(released))).toBe(true);
  expect(readdirSync(cwd)).toEqual(['monday.db', 'veingraph.db']);

  rmSync(db);
  expect(await run('restore monday.db')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--forget-erasures'),
  });
  expect((await run('restore monday.db --forget-erasures')).json()).toMatchObject({
    samples,
    revokedKeys: 1,
    needsReindex: !report.ok,
  });
});
