import { execFileSync, spawnSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { packagePath } from '../../src/util/package.js';

const UNIT = 'deploy/veingraph.service';
const hasSystemd = spawnSync('systemd-analyze', ['--version']).status === 0;

it.runIf(hasSystemd)('has a systemd unit that systemd finds no fault with', () => {
  const { status, stderr } = spawnSync('systemd-analyze', ['verify', packagePath(UNIT)], { encoding: 'utf8' });
  // Unknown settings are only warned of, and so are the faults of the machine's other units.
  expect([status, stderr.split('\n').filter((line) => line.includes('veingraph'))]).toEqual([0, []]);
});

it('packs what an installation needs, and no test or gallery', () => {
  const output = execFileSync('npm', ['pack', '--dry-run', '--json', '--ignore-scripts'], { cwd: packagePath() });
  const [{ files }] = Object.values(JSON.parse(String(output)));
  const paths = files.map(({ path }) => path);
  const needed = [UNIT, 'dist/app/cli/main.js', 'dist/app/shared/display.js', 'app/console/index.html'];
  expect(paths).toEqual(expect.arrayContaining(needed));
  expect(paths.filter((path) => /^test\/|\.(db|key)$/.test(path))).toEqual([]);
});

it('turns a template into bytes and back', async () => {
  const { decodeTemplate, encodeTemplate, openRecogniser, syntheticPng } = await import('../../app/index.js');
  const recogniser = await openRecogniser();
  const [probe, reference] = await Promise.all(
    [0, 1].map(async (capture) => (await recogniser.extract(await syntheticPng(1, capture))).template),
  );
  const [kept, restored] = await recogniser.compare(probe, [reference, decodeTemplate(encodeTemplate(reference))]);
  expect(restored).toEqual(kept);
  expect(kept.score).toBeGreaterThan(50);
  await recogniser.close();
});
