import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { expect, it, onTestFinished, vi } from 'vitest';
import { browserPages, choose, consoleOf, press, sees, shoot, subjectField, visit } from '../../support/browser.js';
import { eventually } from '../../support/eventually.js';
import { clientOf, darkImage, hand, scratchServers } from '../../support/service.js';

const start = scratchServers();
const open = browserPages();
const inDialog = (page, name) => press(page.getByRole('dialog'), name);

it('edits, bars, renames and finds a subject, and tells look-alike names apart', async () => {
  const site = await start();
  await site.enrol('subject-1', 1);
  await site.enrol('subject-2', 2);
  await site.gallery.enroll('subject-\u200b2', await hand(3), { force: true });
  const page = await open(consoleOf(site), { timezoneId: 'Pacific/Auckland' });
  const shown = () => page.locator('section tbody td:first-child > div > bdi').allTextContents();
  await visit(page, 'Subjects');
  await eventually(shown).toEqual(['subject-1', 'subject-2', 'subject-\\u200b2']);

  await press(page, 'Edit subject-1');
  await press(page, 'Add a detail');
  await page.getByLabel('Name of the detail').fill('Name');
  await page.getByLabel('Its value').fill('Müller');
  await page.getByLabel('A new group').fill('Lab');
  await page.getByLabel('Last day of access').fill('2099-06-30');
  await page.getByLabel('Suspended').check();
  await shoot(page, 'record');
  await inDialog(page, 'Save');
  await sees(page, 'Saved the record of subject-1');
  const record = { details: { Name: 'Müller' }, groups: ['Lab'], until: '2099-06-30T11:59:59.999Z', suspended: true };
  expect(await site.gallery.subject('subject-1')).toMatchObject(record);
  await shoot(page, 'subjects-records');
  await page.getByRole('searchbox').fill('muller');
  await eventually(shown).toEqual(['subject-1']);

  await press(page, 'Rename subject-1');
  await page.getByLabel('New name').fill('Subject-2');
  await inDialog(page, 'Rename');
  await page.getByLabel('They are two people').waitFor();
  await shoot(page, 'rename');
  await page.getByLabel('New name').fill('staff-1');
  await inDialog(page, 'Rename');
  await eventually(shown).toEqual(['staff-1']);

  await visit(page, 'Identify');
  await choose(page, hand(1, 1));
  await sees(page, 'No access for staff-1');
  expect(await page.locator('figcaption').textContent()).not.toContain('No matching hand');
  await shoot(page, 'identify-suspended');
  await visit(page, 'Subjects');
  await press(page, 'Edit staff-1');
  await page.getByLabel('Name of the detail').fill('Surname');
  await page.getByLabel('Suspended').uncheck();
  await inDialog(page, 'Save');
  await sees(page, 'Saved the record of staff-1');
  const { details, ...rest } = await site.gallery.subject('staff-1');
  expect([details, rest]).toEqual([
    { Surname: 'Müller' },
    expect.objectContaining({ until: record.until, status: 'active' }),
  ]);
});

it("makes a door's key, lifts locks, reads and exports its events, and revokes it", async () => {
  const site = await start({ subjectFailures: 1, keyFailures: 1 });
  await site.enrol('subject-1', 1);
  await site.gallery.update('subject-1', { groups: ['Lab'] });
  const page = await open(consoleOf(site), { permissions: ['clipboard-read', 'clipboard-write'] });
  await visit(page, 'Keys');
  await press(page, 'New key');
  await page.getByLabel('Label', { exact: true }).fill('Lab door');
  await page.getByLabel('Lab', { exact: true }).check();
  await shoot(page, 'key-new');
  await press(page, 'Make the key');
  await sees(page, 'Made the key Lab door');
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await page.getByText('Copied.').waitFor();
  const door = clientOf(site.url, await page.evaluate(() => navigator.clipboard.readText()));
  expect((await site.gallery.apiKeys.list()).at(-1).groups).toEqual(['Lab']);
  await shoot(page, 'keys');
  const verify = async (image) => (await door.post('/v1/subjects/subject-1/verify', image)).status;
  expect([await verify(darkImage()), await verify(hand(2)), await verify(hand(1, 1))]).toEqual([422, 200, 429]);

  await visit(page, 'Verify');
  await subjectField(page).fill('subject-1');
  await choose(page, hand(1, 1));
  await sees(page, 'Locked after too many failures');
  await visit(page, 'Subjects');
  await press(page, 'Edit subject-1');
  await page.getByLabel('Lift the lock').check();
  await inDialog(page, 'Save');
  await sees(page, 'Saved the record of subject-1');
  await visit(page, 'Keys');
  await press(page, 'Unlock Lab door');
  await sees(page, 'Unlocked the key Lab door');
  expect(await verify(hand(1, 1))).toBe(200);
  await press(page, 'Edit Lab door');
  await page.getByLabel('A new group').fill('Vault');
  await inDialog(page, 'Save');
  await page.getByText('The group Vault has no members').waitFor();
  expect((await site.gallery.apiKeys.list()).at(-1).groups).toEqual(['Lab', 'Vault']);
  await shoot(page, 'keys-edited');
  await press(page, `Revoke ${site.admin.id}`);
  await page.getByText('You are signed in with this key').waitFor();
  await inDialog(page, 'Cancel');
  await press(page, 'Revoke Lab door');
  await inDialog(page, 'Revoke');
  await sees(page, 'Revoked the key Lab door');
  expect(await verify(hand(1, 1))).toBe(401);

  await visit(page, 'Audit trail');
  await shoot(page, 'audit-all');
  await page.getByLabel('Asked by').selectOption('Lab door (revoked)');
  await eventually(() => page.locator('.actor').allTextContents()).toEqual(Array(5).fill('Lab door (revoked)'));
  await page.getByText('The image was too dark').waitFor();
  const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Export as CSV')]);
  expect((await text(await download.createReadStream())).trim().split('\n')).toHaveLength(6);
  await page.getByLabel('To', { exact: true }).fill('2020-01-01');
  await page.getByText('No events').waitFor();
  await press(page, 'Delete old events…');
  await page.getByLabel('Delete everything before').fill('2020-01-01');
  await inDialog(page, 'Delete');
  await sees(page, 'Deleted 0 events');
});

it('finds who came in between two times, keeps that in the address, and exports it with a detail', async () => {
  const site = await start();
  for (const number of [1, 2]) await site.enrol(`subject-${number}`, number);
  await site.gallery.update('subject-1', { details: { team: 'Optique générale' } });
  const probeOf = async (number) => site.recogniser.extract(await hand(number, 1));
  const probes = { 'subject-1': await probeOf(1), 'subject-2': await probeOf(2), impostor: await probeOf(3) };
  onTestFinished(() => vi.useRealTimers());
  for (const [time, subject, outcome] of [
    ['08:59', 'subject-1', 'match'],
    ['09:30', 'subject-1', 'match'],
    ['09:35', 'subject-1', 'no-match'],
    ['09:40', 'subject-2', 'match'],
    ['10:02', 'subject-1', 'match'],
  ]) {
    vi.setSystemTime(`2099-01-05T${time}-05:00`);
    await site.gallery.verify(subject, probes[outcome === 'match' ? subject : 'impostor']);
  }
  vi.useRealTimers();
  const page = await open(consoleOf(site), { timezoneId: 'America/New_York' });
  const times = async () => (await page.locator('tbody time').allTextContents()).map((text) => text.slice(-8, -3));
  await visit(page, 'Audit trail');
  await page.getByLabel('From', { exact: true }).fill('2099-01-05');
  await page.getByLabel('From time').fill('09:00');
  await page.getByLabel('To time').fill('10:00');
  await page.getByLabel('Outcome').selectOption('Match');
  await eventually(times).toEqual(['09:40', '09:30']);
  await page.getByLabel('Person').fill('subject-1');
  await page.keyboard.press('Enter');
  await eventually(times).toEqual(['09:30']);
  expect(page.url()).not.toContain('subject-1');

  await page.reload();
  await eventually(times).toEqual(['09:30']);
  expect(await page.getByLabel('Person').inputValue()).toBe('subject-1');
  await page.getByLabel('Details to export').fill('team');
  const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Export as CSV')]);
  const csv = readFileSync(await download.path(), 'utf8');
  expect(csv).toMatch(/^\ufeff.*team\r?\n.*09:30:00.*-05:00.*Optique générale\s*$/);
  await shoot(page, 'audit-filtered');
});
