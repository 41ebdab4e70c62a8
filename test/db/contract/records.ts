import { expect, onTestFinished, test, vi } from 'vitest';
import { UnknownSubjectError } from '../../../db/errors.js';
import { RecordChangedError } from '../../../enroll/errors.js';
import { fill, names, open, range, sql, whose } from '../../support/gallery.js';
import { image } from '../../support/stand-in.js';

export function records(newPlace) {
  test('renames a subject with their samples and their history', async () => {
    const gallery = await open(await newPlace());
    await fill(gallery, [1, 2]);
    await expect(gallery.rename('subject-1', 'subject-2', { force: true })).rejects.toMatchObject({
      reason: 'name-taken',
    });
    await expect(gallery.rename('subject-1', 'Subject-2')).rejects.toMatchObject({ existing: 'subject-2' });
    await expect(gallery.rename('subject-1', 'M\ufffdller')).rejects.toThrow(/UTF-8/);
    await gallery.rename('subject-1', 'Subject-1');
    expect(await gallery.rename('Subject-1', 'b')).toMatchObject({ subject: 'b', pseudonym: 1, samples: [{ id: 1 }] });
    expect([await names(gallery), await whose(gallery, 1)]).toEqual([['b', 'subject-2'], 'b']);
    await expect(gallery.subject('subject-1')).rejects.toThrow(UnknownSubjectError);
    await expect(gallery.enroll('B', image(3))).rejects.toMatchObject({ existing: 'b' });
    const { entries } = await gallery.audit({ subject: 'b' });
    expect(entries.map(({ action }) => action)).toEqual(['identify', 'rename', 'rename', 'enroll']);
  });

  test('keeps details encrypted, and finds them and names whatever the accents and case', async () => {
    const place = await newPlace();
    const gallery = await open(place);
    const people = [
      'Müller',
      'ΟΔΥΣΣΕΑΣ',
      'Søren Łukasz',
      'Großmann',
      'कमल',
      'कोमल',
      'O’Connor',
      'Anne-Marie',
      'Smith, John',
    ];
    for (const [hand, name] of people.entries()) await gallery.enroll(name, image(hand));
    await gallery.update('Müller', { details: { team: 'Réception', room: '4' } });
    expect((await gallery.update('Müller', { details: { room: null, desk: ' 7 ' } })).details).toEqual({
      team: 'Réception',
      desk: '7',
    });
    const searches = { muller: 0, MÜLL: 0, RECEP: 0, ΟΔΥΣ: 1, οδύσ: 1, 'soren lukasz': 2, GROSSM: 3, कोम: 5 };
    const typed = { "o'connor": 6, oconnor: 6, 'anne marie': 7, '-': 7, 'john smith': 8, 'reception muller': 0 };
    for (const [search, found] of Object.entries({ ...searches, ...typed })) {
      expect(
        (await gallery.list({ search })).subjects.map(({ subject }) => subject),
        search,
      ).toEqual([people[found]]);
    }
    for (const table of ['subjects', 'audit']) {
      expect((await sql(place, `SELECT * FROM ${table}`)).flatMap(Object.values).join()).not.toMatch(/ception|team/);
    }
    const many = Object.fromEntries(range(15).map((n) => [n, 'x']));
    await expect(gallery.update('Müller', { details: many })).rejects.toThrow(/at most 16 details/);
    await expect(gallery.update('Müller', { details: { Suspended: 'yes' } })).rejects.toThrow(/real field/);
    await expect(gallery.update('Müller', {})).rejects.toThrow(/what to change/);
  });

  test.each([
    ['suspended', { suspended: true }, { suspended: false }],
    ['expired', { until: '2020-01-01' }, { until: null }],
  ])('never matches a subject who is %s, says why, and still knows their hand', async (reason, bar, lift) => {
    const gallery = await open(await newPlace());
    await fill(gallery, [1, 2]);
    expect((await gallery.update('subject-1', bar)).status).toBe(reason);
    expect(await gallery.verify('subject-1', image(1, 1))).toMatchObject({ match: false, reason });
    expect(await gallery.identify(image(1, 1))).toMatchObject({
      match: null,
      reason,
      candidates: [{ status: reason }, {}],
    });
    const denied = { outcome: 'no-match', detail: reason, pseudonym: 1 };
    expect((await gallery.audit({ limit: 2 })).entries).toMatchObject([denied, denied]);
    expect(await gallery.identify(image(1, 1, { alsoLike: 2 }))).toMatchObject({ match: null, ambiguous: true });
    await expect(gallery.enroll('other name', image(1, 1))).rejects.toMatchObject({ reason: 'duplicate' });
    await gallery.enroll('subject-1', image(1, 1), { details: { room: '4' } });
    expect(await whose(gallery, 1)).toBe(null);
    await gallery.update('subject-1', lift);
    expect(await whose(gallery, 1)).toBe('subject-1');
  });

  test('acts on a condition only while the record is the one that was read', async () => {
    const gallery = await open(await newPlace());
    const acts = (ifVersion) => [
      () => gallery.update('a', { groups: ['roof'] }, { ifVersion }),
      () => gallery.rename('a', 'b', { ifVersion }),
      () => gallery.enroll('a', image(1, 9), { ifVersion }),
      () => gallery.removeSample('a', 1, { ifVersion }),
      () => gallery.remove('a', { ifVersion }),
    ];
    const meanwhile = [
      () => gallery.remove('a').then(() => gallery.enroll('a', image(1))),
      ...[{ groups: ['lab'] }, { until: '2090-01-01' }, { suspended: true }, { details: { room: '4' } }].map(
        (changes) => () => gallery.update('a', changes),
      ),
    ];
    let { version } = await gallery.enroll('a', image(1));
    for (const change of meanwhile) {
      const stale = version;
      ({ version } = await change());
      for (const act of acts(stale)) await expect(act()).rejects.toThrow(RecordChangedError);
    }
    expect((await gallery.enroll('a', image(1, 1), { ifVersion: version })).version).toBe(version);
    await gallery.remove('a', { ifVersion: ['other', version] });
    await expect(gallery.enroll('a', image(1), { ifVersion: version })).rejects.toThrow(RecordChangedError);
    expect(await names(gallery)).toEqual([]);
  });

  test('changes many records, or only says what would change', async () => {
    const gallery = await open(await newPlace());
    await fill(gallery, [1, 2, 3]);
    const items = [
      { subject: 'subject-1', groups: ['Lab, staff'], details: { room: '4' } },
      { subject: 'nobody', suspended: true },
      { subject: 'subject-2', groups: ['LAB'], suspended: true },
      { subject: 'subject-2', suspended: true },
      { subject: 'subject-3', suspend: true },
    ];
    const before = await gallery.list();
    const planned = await gallery.updateMany(items, { dryRun: true });
    expect(planned.map(({ changes }) => changes?.map(({ to }) => to))).toEqual([
      ['4', ['Lab', 'staff']],
      undefined,
      [true, ['Lab']],
      [],
      undefined,
    ]);
    expect(await gallery.list()).toEqual(before);
    expect(await gallery.updateMany(items)).toEqual(planned);
    expect([await whose(gallery, 1, { groups: ['staff'] }), await whose(gallery, 2)]).toEqual(['subject-1', null]);
    expect((await gallery.audit({ action: 'update' })).entries).toHaveLength(2);
  });

  test("reads groups as people type them, for subjects and keys, and leaves an earlier release's as they are", async () => {
    const place = await newPlace();
    const gallery = await open(place);
    await fill(gallery, [1, 2]);
    await sql(place, "INSERT INTO memberships VALUES (2, 'Sales, North'), (2, 'a'), (2, 'A')");
    await gallery.apiKeys.add({ id: 'door', hash: 'hash', role: 'terminal', groups: ['lab;Roof'] });
    const { groups } = await gallery.update('subject-1', { groups: ['Lab,staff,', 'STAFF', 'Sales, North', 'a'] });
    expect(groups.toSorted()).toEqual(['STAFF', 'Sales, North', 'a', 'lab']);
    expect(await gallery.resolveGroups(['roof,LAB'])).toEqual({ groups: ['Roof', 'lab'], empty: ['Roof'] });
    expect((await gallery.list({ group: 'Staff' })).subjects).toHaveLength(1);
    expect((await gallery.apiKeys.update('door', { groups: ['Staff'] })).groups).toEqual(['STAFF']);
    for (const nameless of ['', ',', ' ; ', '\u200b'])
      await expect(gallery.apiKeys.update('door', { groups: [nameless] })).rejects.toThrow(/not empty/);
  });

  test('keeps a lock through a change of name', async () => {
    const gallery = await open(await newPlace());
    await fill(gallery, [1]);
    for (const name of ['subject-1', 'subject-1', 'b']) await gallery.attempts.add(`subject:${name}`, 600_000);
    await gallery.rename('subject-1', 'b');
    expect((await gallery.attempts.read('subject:b')).count).toBe(2);
  });

  test('lets a subject in to the end of their last day', async () => {
    const gallery = await open(await newPlace());
    await fill(gallery, [1]);
    await gallery.update('subject-1', { until: '2030-06-30' });
    const clock = vi.spyOn(Date, 'now').mockReturnValue(Number(new Date(2030, 5, 30, 23, 59, 59)));
    onTestFinished(() => clock.mockRestore());
    expect(await whose(gallery, 1)).toBe('subject-1');
    clock.mockReturnValue(Number(new Date(2030, 6, 1)));
    expect(await whose(gallery, 1)).toBe(null);
    expect((await gallery.update('subject-1', { until: '2030-06-30T18:00+02:00' })).until).toBe(
      '2030-06-30T16:00:00.000Z',
    );
    for (const until of ['01/02/2030', '2030-02-30', 'tomorrow', '', 2030, new Date(NaN)]) {
      await expect(gallery.update('subject-1', { until })).rejects.toThrow(/until: expected a date such as/);
    }
  });

  test("finds a hand's owner among everyone, and then lets in only the members of the groups", async () => {
    const gallery = await open(await newPlace());
    await fill(gallery, range(200));
    await gallery.update('subject-1', { groups: ['lab', 'staff'] });
    await gallery.update('subject-2', { groups: ['staff'] });
    const lab = { groups: ['lab', 'roof'] };
    expect(await gallery.identify(image(1, 1), lab)).toMatchObject({
      match: 'subject-1',
      threshold: (await gallery.identify(image(1, 1))).threshold,
    });
    const outsider = await gallery.identify(image(2, 1), lab);
    expect(outsider).toMatchObject({ match: null, reason: 'not-in-group' });
    expect(outsider.candidates[0]).toMatchObject({ subject: 'subject-2', status: 'not-in-group' });
    const likeMember = image(2, 1, { alsoLike: 1 });
    expect((await gallery.identify(likeMember, lab)).match).toBe(null);
    expect(await gallery.verify('subject-2', image(2, 1), lab)).toMatchObject({ match: false, reason: 'not-in-group' });
    expect((await gallery.verify('subject-1', image(1, 1), lab)).match).toBe(true);
    expect([await whose(gallery, 1, { groups: ['roof'] }), await whose(gallery, 3, { groups: [] })]).toEqual([
      null,
      'subject-3',
    ]);
    expect(await gallery.groups()).toEqual([
      { group: 'lab', subjects: 1 },
      { group: 'staff', subjects: 2 },
    ]);
    expect((await gallery.list({ group: 'lab' })).subjects).toMatchObject([
      { subject: 'subject-1', groups: ['lab', 'staff'] },
    ]);

    await gallery.update('subject-1', { groups: ['staff'] });
    expect(await whose(gallery, 1, lab)).toBe(null);
  });
}
