import { expect, onTestFinished, test, vi } from 'vitest';
import { ModelMismatchError } from '../../../db/errors.js';
import { fill, open, range, sql } from '../../support/gallery.js';
import { standIn } from '../../support/stand-in.js';

export function serverState(newPlace) {
  test('adds one first API key, however many servers start, and revokes it for all', async () => {
    const place = await newPlace();
    const servers = await Promise.all(range(4).map(() => open(place)));
    const tries = servers.map(({ apiKeys }, n) => apiKeys.addFirst({ id: `key-${n}`, hash: 'hash', role: 'admin' }));
    const [key, ...others] = (await Promise.all(tries)).filter(Boolean);
    expect(others).toEqual([]);
    expect(await servers[1].apiKeys.findByHash('hash')).toEqual({ ...key, revokedAt: null });
    expect(await servers[1].apiKeys.findByHash('other')).toBe(null);

    const revoked = await servers[0].apiKeys.revoke(key.id);
    expect(revoked.revokedAt).toEqual(expect.any(String));
    expect(await servers[2].apiKeys.revoke(key.id)).toEqual(revoked);
    expect(await servers[3].apiKeys.list()).toEqual([revoked]);
    expect(await servers[0].apiKeys.revoke('unknown')).toBe(null);
  });

  test('counts parallel attempts on several servers one by one', async () => {
    const place = await newPlace();
    const servers = [await open(place), await open(place)];
    const counted = await Promise.all(range(30).map((n) => servers[n % 2].attempts.add('subject-1', 600_000)));
    expect(counted.map(({ count }) => count).sort((a, b) => a - b)).toEqual(range(30, 1));
    expect((await servers[1].attempts.read('subject-1')).count).toBe(30);
    expect((await servers[1].attempts.read('subject-2')).count).toBe(0);
  });

  test('lets no lock outlast its window, whatever the clock did, and lifts one', async () => {
    const { attempts } = await open(await newPlace());
    const clock = vi.spyOn(Date, 'now').mockReturnValue(2e12);
    onTestFinished(() => clock.mockRestore());
    for (const bucket of ['a', 'a', 'b']) await attempts.add(bucket, 60_000);
    clock.mockReturnValue(2e12 - 500);
    expect((await attempts.read('a')).count).toBe(2);
    expect([await attempts.clear('b'), await attempts.clear('b')]).toEqual([true, false]);
    clock.mockReturnValue(1e12);
    expect((await attempts.read('a')).count).toBe(0);
    expect(await attempts.add('a', 60_000)).toEqual({ count: 1, resetsAt: 1e12 + 60_000 });
  });

  test("is healthy until its model is no longer the gallery's", async () => {
    const place = await newPlace();
    const gallery = await open(place);
    await fill(gallery, [1]);
    await gallery.health();
    await (await open(place, { recogniser: standIn({ id: 'b2' }) })).reindex();
    await expect(gallery.health()).rejects.toThrow(ModelMismatchError);
  });

  test('starts a new window when one ends, and forgets old ones', async () => {
    const place = await newPlace();
    const { attempts } = await open(place);
    const clock = vi.spyOn(Date, 'now').mockReturnValue(1e12);
    onTestFinished(() => clock.mockRestore());
    await attempts.add('a', 1000);
    clock.mockReturnValue(1e12 + 1000);
    expect((await attempts.read('a')).count).toBe(0);
    expect(await attempts.add('a', 1000)).toEqual({ count: 1, resetsAt: 1e12 + 2000 });
    expect((await attempts.read('a')).count).toBe(1);
    clock.mockReturnValue(2e12);
    await attempts.add('b', 1000);
    expect(await sql(place, 'SELECT count FROM attempts')).toHaveLength(1);
  });
}
