import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import sharp from 'sharp';
import { beforeAll, describe, expect, it } from 'vitest';
import { veingraph } from '../../../support/cli.js';
import { scratchFolders } from '../../../support/data.js';

const cwd = scratchFolders()();
const run = (...args) => veingraph(args, { cwd });
const [first, second, impostor] = ['s001-right-1', 's001-right-2', 's001-left-1'].map(
  (name) => `hands/images/${name}.png`,
);

beforeAll(() => run('synth', '--out', 'hands', '--hands', '2', '--captures', '2'));

describe('synth', () => {
  it('writes manifests and landmarks, and overwrites nothing', async () => {
    expect(readFileSync(path.join(cwd, 'hands/probes.csv'), 'utf8')).toContain('images/s001-left-2.png,s001,left,2');
    const landmarks = JSON.parse(readFileSync(path.join(cwd, 'hands/landmarks.json'), 'utf8'));
    expect(Object.values(landmarks).map((spots) => spots.length)).toEqual([9, 9, 9, 9]);
    expect(await run('synth', '--out', 'hands')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('not empty'),
    });
  });
});

describe('compare', () => {
  it('exits with 0 for a match and 1 for none', async () => {
    const [same, other] = [
      await run('compare', first, second, '--json'),
      await run('compare', first, impostor, '--json'),
    ];
    expect([same.code, same.json()]).toEqual([0, expect.objectContaining({ match: true, threshold: 50 })]);
    expect([other.code, other.json().match]).toEqual([1, false]);
    expect((await run('compare', first, second, '--fmr', String(same.json().fmr / 10))).code).toBe(1);
  });

  it('exits with 2 for a bad file or option, and 3 for an unusable capture', async () => {
    writeFileSync(path.join(cwd, 'empty.png'), '');
    await sharp({ create: { width: 200, height: 200, channels: 3, background: 'black' } }).toFile(
      path.join(cwd, 'dark.png'),
    );
    expect(await run('compare', first, 'empty.png')).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/empty.png: .*empty/),
    });
    expect((await run('compare', first, second, '--fmr', '2')).code).toBe(2);
    const dark = await run('compare', 'dark.png', first, '--json');
    expect([dark.code, dark.json().reason, dark.stderr]).toEqual([
      3,
      'too-dark',
      expect.stringMatching(/dark.png: .*infrared light/),
    ]);
  });
});

describe('inspect', () => {
  it('prints the measures and what to change, of a refused image too', async () => {
    const image = sharp(path.join(cwd, first));
    await image.clone().linear(0.3).toFile(path.join(cwd, 'dim.png'));
    await image.clone().linear(3).toFile(path.join(cwd, 'white.png'));
    const [dim, white] = await Promise.all(
      ['dim', 'white'].map((name) => run('inspect', `${name}.png`, '--out', name)),
    );
    expect(dim.stdout).toMatch(/! Level of the skin +\d\d {2}\(at least 100.*To change next: Add light/s);
    expect([white.code, white.stderr]).toEqual([3, expect.stringMatching(/! Clipping +\d+\.\d%/)]);
  });

  it('draws each stage and the match, for the owner alone', async () => {
    const { pictures, matchedNodes } = (await run('inspect', first, second, '--out', 'stages', '--json')).json();
    expect(readdirSync(path.join(cwd, 'stages'))).toHaveLength(15);
    expect(matchedNodes).toBeGreaterThan(10);
    for (const file of pictures.map((picture) => path.join(cwd, picture))) {
      expect(statSync(file).mode & 0o777).toBe(0o600);
      expect((await sharp(file).stats()).channels[0].stdev).toBeGreaterThan(10);
    }
  });
});

describe('demo', () => {
  it('identifies a returning hand and rejects an impostor', async () => {
    const { returning, stranger: rejected, pictures } = (await run('demo', '--json')).json();
    expect([returning.match, rejected.match]).toEqual([returning.subject, null]);
    expect(statSync(path.join(cwd, pictures.at(-1))).size).toBeGreaterThan(0);
  });
});
