import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { syntheticPng } from '../../../research/synthetic/capture.js';
import { CLI, veingraph } from '../../support/cli.js';
import { scratchFolders } from '../../support/data.js';

// One gallery, which the tests take through its life in order.
const cwd = scratchFolders()();
const run = (line, ...more) => veingraph([...line.split(' '), ...more], { cwd });

beforeAll(async () => {
  for (const hand of [1, 2, 3]) {
    writeFileSync(path.join(cwd, `${hand}.png`), await syntheticPng(hand, 0, 'fist', { veins: 1.5 }));
  }
});

test('enrols a sheet with its own headings, and does not merge two people with one name', async () => {
  const rows = [
    'Full Name;Photo;Hand;Employee No;Notes',
    'Müller;1.png;left;17;',
    'Müller;2.png;right;18;',
    'b;3.png;;19;x',
  ];
  writeFileSync(path.join(cwd, 'staff.csv'), rows.join('\r\n'));
  const enrol = (...more) =>
    run('enroll --from staff.csv --json --column path=photo --column', 'subject=Full Name', ...more);
  expect((await enrol('--detail-column', 'Nr')).stderr).toContain('Employee No, Notes');
  const result = await enrol('--detail-column', 'number=employee no');
  expect(result.json()).toMatchObject({
    refused: [{ line: 3, reason: 'conflicting-details' }],
    ignoredColumns: ['Notes'],
  });
  expect((await run('list --search muller --json')).json()).toEqual([
    { subject: 'Müller', hand: 'left', samples: 1, details: { number: '17' } },
  ]);
});

test('renames, suspends and limits a subject', async () => {
  expect((await run('rename Müller a --json')).json()).toMatchObject({ subject: 'a', pseudonym: 1 });
  const set = await run('update a --suspend --until 2099-01-01 --group lab --group staff --detail room=4=b --json');
  expect(set.json()).toMatchObject({ status: 'suspended', groups: ['lab', 'staff'], details: { room: '4=b' } });
  const denied = await run('verify a 1.png --group lab');
  expect([denied.code, denied.stdout]).toEqual([1, expect.stringContaining('suspended')]);
  const lifted = await run('update a --resume --no-until --no-group --detail room= --json');
  expect(lifted.json()).toMatchObject({ status: 'active', until: null, groups: [] });
  expect(lifted.json().details).toEqual({ number: '17' });
});

test('exports, follows and prunes the audit trail', async () => {
  const csv = await run('audit --csv --names --after 0 --key cli --since 2020-01-01');
  expect(csv.stdout).toMatch(/^\ufeffid,at,action.*\n1,.*,enroll,stored,cli,,1,a,left,/);
  expect((await run('audit --after 1 --limit 1 --json')).json()).toMatchObject([{ id: 2 }]);
  expect((await run('audit --db other.db prune --before 2020-01-01')).stderr).toContain('--db');
  const { removed } = (await run('audit prune --json --before', new Date().toISOString())).json();
  expect(removed).toBe(csv.stdout.trim().split('\n').length - 1);
});

test('restores a backup without an erased subject', async () => {
  await run('backup monday.db');
  await run('remove b');
  const { stdout, code } = await run('restore monday.db');
  expect([code, stdout]).toEqual([0, expect.stringMatching(/Erased again: 1 subject.*veingraph\.db\.replaced-/s)]);
  expect((await run('list --json')).json()).toMatchObject([{ subject: 'a' }]);
});

test.each(['audit --csv', 'audit', 'list', '--help'])('"%s" ends quietly when its reader has left', async (line) => {
  const child = spawn(process.execPath, [CLI, ...line.split(' ')], { cwd });
  child.stdout.destroy();
  const [said, [code]] = await Promise.all([child.stderr.toArray(), once(child, 'close')]);
  expect([said.join(''), code]).toEqual(['', 0]);
});
