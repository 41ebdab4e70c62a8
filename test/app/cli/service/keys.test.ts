import { readdirSync } from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { openGallery } from '../../../../gallery/gallery.js';
import { veingraph } from '../../../support/cli.js';
import { scratchFolders } from '../../../support/data.js';

const scratch = scratchFolders();

it('creates, lists and revokes keys, and shows a secret only once', async () => {
  const db = path.join(scratch(), 'site.db');
  const keys = (...args) => veingraph(['keys', ...args, '--db', db]);
  const door = (
    await keys('create', '--role', 'terminal', '--label', 'front door', '--group', 'lab', '--group', 'hall', '--json')
  ).json();
  const desk = (await keys('create', '--role', 'admin')).stdout.trim();
  expect([door.key, desk]).toEqual([expect.stringContaining(`vg_${door.id}_`), expect.stringMatching(/^vg_\w{77}$/)]);

  const changed = await keys('update', door.id, '--group', 'Lab,hall');
  expect([changed.stdout, changed.stderr]).toEqual([
    expect.stringContaining('(groups: hall [no members], lab [no members])'),
    expect.stringContaining('"lab" has no members'),
  ]);
  expect((await keys('revoke', door.id)).stdout).toMatch(/terminal +revoked .* front door/);
  const listed = await keys('list', '--json');
  expect(listed.json()).toEqual([
    {
      id: door.id,
      role: 'terminal',
      label: 'front door',
      groups: ['hall', 'lab'],
      emptyGroups: ['hall', 'lab'],
      createdAt: door.createdAt,
      revokedAt: expect.any(String),
    },
    {
      id: desk.split('_')[1],
      role: 'admin',
      label: null,
      groups: [],
      emptyGroups: [],
      createdAt: expect.any(String),
      revokedAt: null,
    },
  ]);
  expect((await keys('revoke', desk, '--json')).json().revokedAt).not.toBeNull();

  const mistyped = await keys('revoke', desk.slice(1));
  expect(mistyped.code).toBe(2);
  expect(mistyped.stderr).not.toContain(desk.slice(-20));
});

it('creates nothing for a missing role or a mistyped gallery', async () => {
  const folder = scratch();
  for (const args of [
    ['create'],
    ['create', '--role', 'root'],
    ['create', '--role', 'admin', '--group', 'lab'],
    ['list'],
    ['revoke', 'abc'],
  ]) {
    expect((await veingraph(['keys', ...args, '--db', path.join(folder, 'typo.db')])).code).toBe(2);
  }
  expect(readdirSync(folder)).toEqual([]);
});

it('lifts the lock on a name or a key', async () => {
  const db = path.join(scratch(), 'site.db');
  const gallery = await openGallery({ db, create: true });
  const buckets = ['subject:subject-1', 'key:abc'];
  for (const bucket of buckets) await gallery.attempts.add(bucket, 600_000);
  const counts = () => Promise.all(buckets.map(async (bucket) => (await gallery.attempts.read(bucket)).count));
  const unlock = (...args) => veingraph(['unlock', ...args, '--db', db, '--json']);
  expect((await unlock()).code).toBe(2);
  expect([(await unlock('subject-1')).json(), await counts()]).toEqual([{ lifted: true }, [0, 1]]);
  expect([(await unlock('--key', 'abc')).json(), await counts()]).toEqual([{ lifted: true }, [0, 0]]);
  await gallery.close();
});
