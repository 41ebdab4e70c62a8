import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import sharp from 'sharp';
import { beforeAll, expect, test } from 'vitest';
import { syntheticPng } from '../../../research/synthetic/capture.js';
import { veingraph } from '../../support/cli.js';
import { scratchFolders } from '../../support/data.js';
import { derivedModel } from '../../support/model.js';

// One gallery, which the tests take through its life in order.
const cwd = scratchFolders()();
const at = (...names) => path.join(cwd, ...names);
const run = (args, env = {}) => veingraph(args.split(' '), { cwd, env: { ...process.env, ...env } });

const ODD_NAME = 'Zoë\u001b[2J';

beforeAll(async () => {
  const picture = (hand, capture) => syntheticPng(hand, capture, 'fist', { veins: 1.5 });
  for (const [name, hand, capture] of [
    ['a0', 1, 0],
    ['a1', 1, 1],
    ['a2', 1, 2],
    ['b0', 2, 0],
    ['c0', 3, 0],
    ['stranger', 4, 0],
  ]) {
    writeFileSync(at(`${name}.png`), await picture(hand, capture));
  }
  await sharp({ create: { width: 376, height: 280, channels: 3, background: 'black' } }).toFile(at('dark.png'));
  writeFileSync(at('empty.png'), '');
});

test('makes nothing on a reading command, or on a wrong one', async () => {
  const before = readdirSync(cwd);
  for (const args of [
    'list',
    'identify a0.png',
    'remove a --db typo.db',
    'enroll a',
    'enroll a a0.png --from x.csv',
    'enroll --from x.csv',
  ]) {
    expect((await run(args)).code, args).toBe(2);
  }
  expect(readdirSync(cwd)).toEqual(before);
});

test('enrols what is usable, and says what is not', async () => {
  const result = await run('enroll a a0.png dark.png --hand left --json');
  expect(result.code).toBe(3);
  expect(result.stderr).toContain('veingraph.db.key');
  expect(result.json()).toMatchObject({
    stored: [{ image: 'a0.png', subject: 'a', hand: 'left', alreadyStored: false }],
    refused: [{ image: 'dark.png', reason: 'too-dark', advice: expect.any(String) }],
  });
});

test('enrols a manifest past its bad rows', async () => {
  const rows = [
    'a0.png,a,left',
    'missing.png,b,left',
    'b0.png,a,right',
    'a1.png,thief,',
    `c0.png,${ODD_NAME},`,
    'empty.png,d,',
  ];
  writeFileSync(at('staff.csv'), ['path,subject,hand', ...rows].join('\n'));
  const result = await run('enroll --from staff.csv --json');
  expect(result.code).toBe(2);
  expect(result.json().stored.map(({ alreadyStored }) => alreadyStored)).toEqual([true, false, false]);
  expect(result.json().refused).toMatchObject([
    { line: 3, image: 'missing.png', reason: 'bad-input' },
    { line: 5, image: 'a1.png', reason: 'duplicate' },
    { line: 7, image: 'empty.png', reason: 'bad-input' },
  ]);
  expect((await run('list --json')).json()).toEqual([
    { subject: 'a', hand: 'left', samples: 1 },
    { subject: 'a', hand: 'right', samples: 1 },
    { subject: ODD_NAME, hand: null, samples: 1 },
  ]);
  expect((await run('list')).stdout).toContain('Zoë\\x1b[2J: 1 sample');
});

test.each([
  ['a a2.png', 0, { match: true, hand: 'left', score: expect.any(Number), fmr: expect.any(Number) }],
  ['a stranger.png --fmr 1e-6', 1, { match: false, threshold: expect.closeTo(60) }],
  ['nobody a2.png', 2, { error: expect.stringContaining('nobody') }],
  ['a dark.png', 3, { reason: 'too-dark' }],
])('verify %s exits with %d', async (args, code, json) => {
  const result = await run(`verify ${args} --json`);
  expect([result.code, result.json()]).toMatchObject([code, json]);
});

test('identifies with one line per image, in order', async () => {
  const result = await run('identify a2.png dark.png stranger.png empty.png --top 2 --fpir 1e-5 --json');
  expect(result.code).toBe(2);
  expect(result.lines()).toMatchObject([
    { image: 'a2.png', match: 'a', candidates: [{ subject: 'a', hand: 'left', score: expect.any(Number) }, {}] },
    { image: 'dark.png', match: null, candidates: [], reason: 'too-dark' },
    { image: 'stranger.png', match: null, candidates: [{}, {}] },
    { image: 'empty.png', match: null, candidates: [], error: expect.stringContaining('empty.png') },
  ]);
  const text = await run('identify a2.png stranger.png --fpir 1e-5');
  expect([text.code, text.stdout]).toEqual([
    1,
    expect.stringMatching(/^a2.png: a, left hand.*\nstranger.png: no match.*\n$/),
  ]);
});

test('makes one decision of a burst, and none of two hands', async () => {
  const frames = { given: 3, used: 2 };
  const verified = await run('verify a a1.png dark.png a2.png --json');
  expect([verified.code, verified.json()]).toMatchObject([0, { match: true, frames }]);
  expect((await run('identify --burst a1.png dark.png a2.png --json')).lines()).toMatchObject([{ match: 'a', frames }]);
  const swapped = await run('identify --burst a2.png stranger.png --json');
  expect([swapped.code, swapped.lines()]).toMatchObject([1, [{ match: null, reason: 'different-hands' }]]);
});

test('exports pictures that only their owner can read, never among other files', async () => {
  expect((await run('export a --out export')).code).toBe(0);
  const { subject, samples } = JSON.parse(readFileSync(at('export', 'subject.json'), 'utf8'));
  expect([subject, samples.length]).toEqual(['a', 2]);
  expect((await sharp(at('export', samples[0].image)).metadata()).format).toBe('jpeg');
  for (const file of readdirSync(at('export'))) expect(statSync(at('export', file)).mode & 0o777).toBe(0o600);
  expect((await run('export a --out export')).stderr).toContain('not empty');
});

test('moves to a second model with nobody enrolling again, and remembers it', async () => {
  await derivedModel(at('second.model'));
  const before = await run('identify a2.png --model ./second.model');
  expect([before.code, before.stderr]).toEqual([2, expect.stringContaining('veingraph reindex')]);
  expect((await run('reindex --model ./second.model --json')).json()).toMatchObject({ switched: true, made: 3 });
  rmSync(at('second.model'));
  expect((await run('identify a2.png --json')).json().match).toBe('a');
});

test('backs up, rekeys and copies, with the gallery and the key named by the environment too', async () => {
  expect((await run('backup backup.db')).code).toBe(0);
  expect(existsSync(at('backup.db.key'))).toBe(false);
  const { oldKeyFile } = (await run('rekey --json')).json();
  expect((await run('check --db backup.db --key-file veingraph.db.key')).stderr).toContain('is not the key');
  const old = { VEINGRAPH_DB: 'backup.db', VEINGRAPH_KEY: readFileSync(oldKeyFile, 'utf8') };
  expect((await run('check --json', old)).json()).toMatchObject({ ok: true, samples: 3 });
  expect((await run('copy veingraph.db copy.db --json')).json()).toMatchObject({ ok: true, samples: 3 });
});

test('removes a sample and a subject, and keeps the trail without the name', async () => {
  const { samples } = (await run('show a --json')).json();
  expect((await run(`remove a --sample ${samples[0].id} --json`)).json()).toMatchObject({ samplesLeft: 1 });
  const { pseudonym } = (await run('remove a --json')).json();
  expect((await run('remove a')).code).toBe(2);
  expect((await run(`audit --pseudonym ${pseudonym} --names --limit 2 --json`)).json()).toMatchObject([
    { action: 'remove', outcome: 'subject-erased', subject: null, actor: 'cli' },
    { action: 'remove', outcome: 'sample-erased', subject: null },
  ]);
});
