import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openVault } from '../../../db/open-vault.js';
import { recordEvents } from '../../../db/tables/audit.js';
import { UnusableCaptureError } from '../../../src/util/errors.js';
import { fill, open, range, stoppedClock } from '../../support/gallery.js';
import { image, standIn } from '../../support/stand-in.js';

const outcomes = ({ entries }) => entries.map(({ outcome }) => outcome);

export function audit(newPlace) {
  async function threeDays() {
    const gallery = await open(await newPlace());
    await gallery.apiKeys.add({ id: 'door', hash: 'hash', role: 'terminal', label: 'front door' });
    const setClock = stoppedClock();
    for (const day of [1, 2, 3]) {
      setClock(2020, 0, day, 23, 59);
      await gallery.record({ action: 'own', outcome: `day ${day}`, actor: day === 2 ? 'door' : 'cli' });
    }
    return gallery;
  }

  test('is read by time and by key', async () => {
    const gallery = await threeDays();
    expect(outcomes(await gallery.audit({ since: '2020-01-02' }))).toEqual(['day 3', 'day 2']);
    expect(outcomes(await gallery.audit({ until: '2020-01-02' }))).toEqual(['day 2', 'day 1']);
    expect(outcomes(await gallery.audit({ since: new Date(2020, 0, 2), until: '2020-01-03T12:00' }))).toEqual([
      'day 2',
    ]);
    expect((await gallery.audit({ actor: 'door' })).entries).toMatchObject([
      { outcome: 'day 2', actorLabel: 'front door' },
    ]);
  });

  test('is read by several doors, by all doors, and to the end of a minute', async () => {
    const gallery = await open(await newPlace());
    for (const [id, role, label] of [
      ['old', 'terminal', 'Front, left'],
      ['back', 'terminal', null],
      ['desk', 'admin', 'Desk'],
    ])
      await gallery.apiKeys.add({ id, hash: id, role, label });
    for (const label of ['front,LEFT', ' ', '\u200b'])
      await expect(gallery.apiKeys.update('back', { label })).rejects.toThrow(/has the label|not blank/);
    await expect(gallery.apiKeys.add({ id: 'x', hash: 'x', role: 'reader', label: 'desk' })).rejects.toThrow(
      /has the label/,
    );
    await gallery.apiKeys.revoke('old');
    await gallery.apiKeys.add({ id: 'new', hash: 'new', role: 'terminal', label: 'Front, left' });
    stoppedClock()(2030, 0, 1, 14, 24, 1, 500);
    await fill(gallery, [1]);
    for (const actor of ['old', 'new', 'back', 'desk', 'cli', 'terminal:lab'])
      await gallery.identify(image(1, 1), { actor });
    const actors = async (query) =>
      (await gallery.audit({ after: 0, outcome: 'Match', ...query })).entries.map(({ actor }) => actor).join();
    expect(await actors({ doors: true })).toBe('old,new,back,terminal:lab');
    expect(await actors({ actor: 'front, left' })).toBe('old,new');
    expect(await actors({ actor: 'back, lab' })).toBe('back,terminal:lab');
    expect(await actors({ actor: ['Desk', 'cli'], action: 'verify,identify' })).toBe('desk,cli');
    const upTo = (time) => actors({ actor: 'cli', until: `2030-01-01T${time}` });
    expect(await Promise.all(['14:24', '14:24:01', '14:23', '14:24:00'].map(upTo))).toEqual(['cli', 'cli', '', '']);
  });

  test('understands a filter or refuses it', async () => {
    const gallery = await open(await newPlace());
    for (const subject of ['Zoë Müller', 'Rene', 'René']) await gallery.create(subject, { details: { Team: 'A' } });
    await gallery.record({ action: 'Own', outcome: 'fine' });
    const pseudonyms = async (query) => [
      ...new Set((await gallery.audit(query)).entries.map(({ pseudonym }) => pseudonym)),
    ];
    for (const [subject, pseudonym] of Object.entries({ 'zoe muller': 1, '#2': 2, René: 3 }))
      expect(await pseudonyms({ subject, pseudonym, details: ['team'] })).toEqual([pseudonym]);
    expect([await pseudonyms({ action: 'Own' }), await pseudonyms({ outcome: 'no match' })]).toEqual([[null], []]);
    for (const [query, message] of [
      [{ outcome: 'matched' }, /no outcome "matched".*no-match/],
      [{ action: 'verify,enrol' }, /no action "enrol"/],
      [{ actor: 'cli,side door' }, /label "side door"/],
      [{ actor: '' }, /label ""/],
      [{ actor: [] }, /label ""/],
      [{ actor: `vg_0123456789ab_${'f'.repeat(64)}` }, /"vg_0123456789ab_…"/],
      [{ actor: 'cli', doors: true }, /not both/],
      [{ subject: 'rene' }, /"Rene" \(#2\) or "René" \(#3\)/],
      [{ subject: 'zoe' }, /No subject/],
      [{ subject: 'Rene', pseudonym: 1 }, /number 2, and not 1/],
      [{ subject: '#4' }, /ever had/],
      [{ details: ['taem'] }, /"taem".*Team/],
      [{ since: '2030-01-02', until: '2030-01-01' }, /ends before/],
      [{ since: '2030-11-31' }, /expected a date/],
    ]) {
      await expect(gallery.audit(query)).rejects.toThrow(message);
      await expect(gallery.auditPages(query)).rejects.toThrow(message);
    }
  });

  test('is pruned, says so, and never gives an id twice', async () => {
    const gallery = await threeDays();
    await expect(gallery.pruneAudit('2020-01-05')).rejects.toThrow(/future/);
    expect(await gallery.pruneAudit('2020-01-03', { actor: 'cli' })).toMatchObject({ removed: 2 });
    expect((await gallery.audit()).entries).toMatchObject([
      { action: 'prune', actor: 'cli', detail: expect.stringMatching(/^2 before 2020/) },
      { outcome: 'day 3' },
    ]);
    vi.restoreAllMocks();
    await gallery.pruneAudit('2020-02-01');
    expect((await gallery.audit()).entries).toMatchObject([{ id: 5, action: 'prune' }]);
  });

  test('is followed forwards, and no event is skipped when an earlier one commits later', async () => {
    const place = await newPlace();
    const gallery = await open(place);
    const { store } = await openVault(place);
    onTestFinished(() => store.close());
    const [seen, writes] = [[], []];
    await new Promise((resolve) => {
      const slow = async (tx) => (await recordEvents(tx, [{ action: 'own', outcome: 'slow' }]), resolve(), sleep(200));
      writes.push(store.write(slow));
    });
    writes.push(...range(2).map(() => gallery.record({ action: 'own', outcome: 'quick' })));
    await sleep(50);
    let after = 0;
    const follow = async () => {
      const page = await gallery.audit({ after, limit: 2 });
      seen.push(...outcomes(page));
      after = page.next;
    };
    await follow();
    await Promise.all(writes);
    for (let page = 0; page < 3; page++) await follow();
    expect([seen, after]).toEqual([['slow', 'quick', 'quick'], 3]);
  });

  test('does not grow with a run of unusable captures, and counts them all', async () => {
    const extract = () => Promise.reject(new UnusableCaptureError('no-hand'));
    const gallery = await open(await newPlace(), { recogniser: { ...standIn(), extract } });
    const present = (actor) => expect(gallery.identify(image(1), { actor })).rejects.toThrow(UnusableCaptureError);
    const setClock = stoppedClock();
    setClock(2020, 0, 1, 12);
    for (let capture = 0; capture < 40; capture++) await present('door');
    await present(undefined);
    setClock(2020, 0, 1, 13);
    await present('door');
    expect((await gallery.audit()).entries.map(({ count }) => count)).toEqual([1, 1, 31, ...Array(9).fill(1)]);
  });
}
