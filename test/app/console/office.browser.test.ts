// The pages that need no camera, on one gallery that the tests take through its life in order.
import { text } from 'node:stream/consumers';
import { beforeAll, expect, it } from 'vitest';
import { browserPages, choose, consoleOf, press, sees, shoot, subjectField, visit } from '../../support/browser.js';
import { eventually } from '../../support/eventually.js';
import { sql } from '../../support/gallery.js';
import { hand, scratchServers } from '../../support/service.js';

const start = scratchServers({ lasting: true });
const open = browserPages();
const inDialog = (page, name) => press(page.getByRole('dialog').last(), name);
let site, gallery;

beforeAll(async () => {
  site = await start();
  ({ gallery } = site);
});

async function desk(title, options?) {
  const page = await open(consoleOf(site), options);
  await visit(page, title);
  return page;
}

const namesShown = (page) => page.locator('section tbody td:first-child > div > bdi').allTextContents();

it('adds people with cards and dates, lists who is to be enrolled and who struggles, and picks from them', async () => {
  await gallery.create('Zoë', { details: { Team: 'Optics' }, cards: ['Z1'] });
  await gallery.create('Sean O’Brien');
  const page = await desk('Subjects', { timezoneId: 'Europe/Berlin' });
  await press(page, 'Add a person');
  await page.getByLabel('Name', { exact: true }).fill("Sean O'Brien");
  await page.getByLabel('Cards').fill('Z1, A2');
  await page.getByLabel('First day of access').fill('2099-03-01');
  await inDialog(page, 'Add');
  await page.getByText('kind of apostrophe').waitFor();
  await page.getByLabel('Name', { exact: true }).fill('Ann');
  await inDialog(page, 'Add');
  await page.getByText('belongs to "Zoë"').waitFor();
  await shoot(page, 'add-person');
  await page.getByLabel('Cards').fill('A1, A2');
  await inDialog(page, 'Add');
  await page.getByText('Not started').waitFor();
  expect(await gallery.subject('Ann')).toMatchObject({ cards: ['A1', 'A2'], starts: '2099-02-28T23:00:00.000Z' });

  await press(page, 'Enrol Sean O’Brien');
  await choose(page, hand(1));
  await gallery.rename('Sean O’Brien', 'Sean');
  await press(page, 'Save sample');
  await page.getByText('Their record was erased or changed').waitFor();
  await choose(page, hand(1));
  await sees(page, 'A good capture');
  await shoot(page, 'enrol-pick');
  await subjectField(page).fill('opt');
  await eventually(() => page.locator('.chips button').count()).toBe(1);
  await page.getByRole('button', { name: 'Zoë' }).click();
  await press(page, 'Save sample');
  await sees(page, 'Enrolled Zoë');

  const probe = await site.recogniser.extract(await hand(1, 1));
  const { score } = await gallery.verify('Z1', probe);
  for (let visits = 0; visits < 2; visits++) await gallery.verify('Z1', probe, { fmr: 10 ** ((5 - score) / 10) });
  await visit(page, 'Subjects');
  await shoot(page, 'subjects-staff');
  await press(page, '2 still to be enrolled');
  await eventually(() => namesShown(page)).toEqual(['Sean', 'Ann']);
  await page.getByLabel('Show').selectOption('Struggling');
  await page.getByText('Of 3 matches, 2 only just passed').waitFor();
  expect(await namesShown(page)).toEqual(['Zoë']);
  await page.setViewportSize({ width: 360, height: 740 });
  await shoot(page, 'subjects-struggling');
  expect(await page.locator('.table-frame').evaluate((frame) => frame.scrollWidth - frame.clientWidth)).toBe(0);
});

it('shows the record as it is after any dialog, and says "Saved" only of a change', async () => {
  await gallery.update('Zoë', { suspended: true });
  const page = await desk('Subjects');
  const suspended = () => page.getByRole('table').getByText('Suspended').count();
  await press(page, 'Edit Zoë');
  await page.getByLabel('Suspended').uncheck();
  await page.route('**/v1/subjects/-*', (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await inDialog(page, 'Save');
  await sees(page, 'No answer from the server');
  expect(await suspended()).toBe(1);
  await inDialog(page, 'Cancel');
  await eventually(suspended).toBe(0);

  for (const [button, send] of [
    ['Edit Zoë', 'Save'],
    ['Rename Zoë', 'Rename'],
  ]) {
    await press(page, button);
    await page.getByRole('dialog').waitFor();
    await gallery.update('Zoë', { details: { Team: button } });
    await inDialog(page, send);
    await page.getByText('Somebody has changed or erased').waitFor();
    await inDialog(page, 'Cancel');
    await page.getByText(`Team: ${button}`).waitFor();
    await press(page, button);
    await inDialog(page, send);
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    await sees(page, 'Nothing to save');
  }
});

it("asks before a door's last group goes, and refuses a label that is blank or taken", async () => {
  const lab = await site.client('terminal', { label: 'Lab', groups: ['lab'] });
  await site.client('terminal', { label: 'Front' });
  const groups = async () => (await gallery.apiKeys.list()).find(({ id }) => id === lab.id).groups;
  const page = await desk('Keys');
  await press(page, 'Edit Lab');
  for (const [label, refusal] of [
    [' ', 'The label: give a label that is not blank'],
    ['front', 'has the label "Front"'],
  ]) {
    await page.getByLabel('Label', { exact: true }).fill(label);
    await inDialog(page, 'Save');
    await page.getByText(refusal).waitFor();
  }
  await page.getByLabel('Label', { exact: true }).fill('Lab');
  await page.getByLabel('lab', { exact: true }).uncheck();
  await inDialog(page, 'Save');
  await sees(page, 'Open Lab to everyone?');
  await shoot(page, 'key-opening');
  await inDialog(page, 'Cancel');
  expect(await groups()).toEqual(['lab']);
  await inDialog(page, 'Save');
  await press(page, 'Open to everyone');
  await page.locator('.notice.warn').getByText('Everyone who is enrolled matches').waitFor();
  expect(await groups()).toEqual([]);
});

it("understands or refuses a reader's filters, and shows local times and labels", async () => {
  const [lab, front] = (await gallery.apiKeys.list()).slice(-2);
  const probe = await site.recogniser.extract(await hand(1, 1));
  for (const actor of [lab.id, front.id, 'terminal:yard', site.admin.id]) await gallery.identify(probe, { actor });
  await sql(
    { db: site.db },
    "UPDATE audit SET at = $1 WHERE action = 'identify'",
    Date.parse('2020-11-30T14:24:01-05:00'),
  );
  const reader = await site.client('reader');
  const page = await open(`${site.url}/#key=${reader.key}`, { timezoneId: 'America/New_York', locale: 'en-US' });
  const actors = () => page.locator('.actor').allTextContents();
  await page.getByText('terminal Lab, groups []').waitFor();
  await page.getByLabel('Person').fill('#3');
  await page.keyboard.press('Enter');
  await page.getByText('starts 28 Feb 2099, 18:00:00').waitFor();
  await page.getByLabel('Person').fill('zoe');
  await page.getByLabel('Asked by').selectOption('Doors only');
  await eventually(actors).toEqual(['yard', 'Front', 'Lab']);
  await page.getByRole('checkbox', { name: 'Front' }).uncheck();
  await page.reload();
  await eventually(actors).toEqual(['yard', 'Lab']);
  await shoot(page, 'audit-doors');

  const type = async (label, keys) => {
    const input = page.getByLabel(label, { exact: true });
    await input.click({ position: { x: 18, y: 18 } });
    await input.pressSequentially(keys);
  };
  const refuses = async (words) => {
    await page.getByText(words).waitFor();
    await press(page, 'Export as CSV');
    await eventually(() => page.getByText(words).count()).toBe(2);
  };
  await type('From', '11312020');
  await refuses('does not exist');
  await shoot(page, 'audit-refused');
  await type('From', '113020');
  await refuses('four digits');
  await type('From', '11302020');
  await page.getByLabel('To', { exact: true }).fill('2020-11-29');
  await refuses('ends before it begins');
  await page.getByLabel('To', { exact: true }).fill('2020-11-30');
  await type('To time', '0224');
  await refuses('AM or PM');
  await type('To time', '0224P');
  await eventually(actors).toEqual(['yard', 'Lab']);
  const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Export as CSV')]);
  expect((await text(await download.createReadStream())).trim().split('\n')).toHaveLength(3);
  await page.goto(`${site.url}/#/audit?since=2020-11-31`);
  await refuses('The address gives');
});

it('says that the clock is behind the trail, until an admin accepts it', async () => {
  await sql({ db: site.db }, 'UPDATE audit SET at = $1 WHERE id = 1', Date.now() + 86_400_000);
  const page = await desk('Subjects');
  await sees(page, "The server's clock is behind");
  await shoot(page, 'clock');
  await press(page, 'Accept the clock…');
  await press(page, 'It is right');
  await page.getByRole('alert').waitFor({ state: 'detached' });
  expect(await gallery.clockFault()).toBe(null);
});
