// An operator's slips and haste must never store or confirm the wrong person.
import sharp from 'sharp';
import { expect, it } from 'vitest';
import {
  browserPages,
  choose,
  consoleOf,
  holdBack,
  press,
  sees,
  shoot,
  subjectField,
  visit,
} from '../../support/browser.js';
import { eventually } from '../../support/eventually.js';
import { hand, scratchServers } from '../../support/service.js';

const start = scratchServers();
const open = browserPages();

/** A gallery that has hand 1 as the left hand of subject-1, and the console at one of its pages. */
async function desk(title, settings?) {
  const site = await start(settings);
  await site.gallery.enroll('subject-1', await hand(1), { hand: 'left' });
  const page = await open(consoleOf(site));
  await visit(page, title);
  return { page, gallery: site.gallery };
}

async function claim(page, name, side = 'Not stated') {
  await subjectField(page).fill(name);
  await page.getByRole('combobox').selectOption(side);
}

const namesIn = async (gallery) => (await gallery.list()).subjects.map(({ subject }) => subject);

it('uses a capture for one decision, however often Verify is pressed', async () => {
  const { page, gallery } = await desk('Verify');
  await choose(page, hand(1, 1));
  await subjectField(page).fill('mistyped');
  await press(page, 'Verify');
  await sees(page, 'Not found');
  await subjectField(page).fill('subject-1');
  await page.getByRole('button', { name: 'Verify' }).dblclick();
  await sees(page, 'This is subject-1');
  await press(page, 'Verify');
  await page.getByText('Now give a capture').waitFor();
  expect(await page.getByText('This is subject-1').count()).toBe(0);
  await subjectField(page).fill('subject-1 ');
  await press(page, 'Verify');
  await page.getByText('Now give a capture').waitFor();
  expect(await page.getByAltText('The chosen capture').count()).toBe(0);
  expect((await gallery.audit({ action: 'verify', subject: 'subject-1' })).entries).toHaveLength(1);
});

it('enrols nobody under a blank name, and once on a double click', async () => {
  const { page, gallery } = await desk('Enrol');
  await choose(page, hand(2));
  await claim(page, '  ');
  await press(page, 'Save sample');
  expect(await subjectField(page).evaluate((input) => input.validity.valid)).toBe(false);
  const saves = [];
  page.on('request', (request) => request.url().includes('/samples') && saves.push(request));
  await claim(page, 'subject-2');
  await page.getByRole('button', { name: 'Save sample' }).dblclick();
  await sees(page, 'Enrolled subject-2');
  expect([saves.length, await namesIn(gallery)]).toEqual([1, ['subject-1', 'subject-2']]);
});

it('asks before it gives an enrolled name another hand, and not for a further sample', async () => {
  const { page, gallery } = await desk('Enrol');
  await choose(page, hand(2));
  await claim(page, 'subject-1', 'Right');
  await press(page, 'Save sample');
  await sees(page, 'subject-1 is already enrolled');
  await press(page, 'Cancel');
  await sees(page, 'Not saved');
  expect((await gallery.stats()).hands).toBe(1);
  await press(page, 'Save sample');
  await press(page, 'It is the same person');
  await sees(page, 'Enrolled subject-1');

  await choose(page, hand(1, 1));
  await claim(page, 'subject-1', 'Left');
  await press(page, 'Save sample');
  await page.getByText('2 of 3 presentations').waitFor();
  expect(await gallery.stats()).toMatchObject({ hands: 2, samples: 3 });
});

it('overrides with the name and side as corrected, after checking those too', async () => {
  const { page, gallery } = await desk('Enrol');
  await choose(page, hand(1, 1));
  await claim(page, 'mistyped', 'Left');
  await press(page, 'Save sample');
  await sees(page, 'Not saved');
  await claim(page, 'subject-2', 'Right');
  await Promise.all([page.waitForResponse('**/samples*'), press(page, 'Override…')]);
  await press(page, 'Override…');
  await sees(page, 'Save this as a hand of subject-2?');
  await press(page, 'Save anyway');
  await sees(page, 'Enrolled subject-2');
  expect(await namesIn(gallery)).toEqual(['subject-1', 'subject-2']);
  expect((await gallery.subject('subject-2')).hands).toMatchObject([{ hand: 'right' }]);
});

it('shows every objection before an override, offers none that cannot work, and explains a repeated pose', async () => {
  const { page, gallery } = await desk('Enrol');
  await gallery.create('Bob');
  await choose(page, hand(1));
  await claim(page, 'bob');
  await press(page, 'Save sample');
  await press(page, 'Override…');
  const objections = await page.getByRole('dialog').getByRole('listitem').allTextContents();
  expect(objections).toEqual([expect.stringContaining('"Bob"'), expect.stringContaining('"subject-1"')]);
  await shoot(page, 'override');
  await press(page, 'Cancel');
  await claim(page, 'subject-1', 'Right');
  await press(page, 'Save sample');
  await page.getByText('already stored as the left hand').waitFor();
  expect(await page.getByRole('button', { name: 'Override…' }).count()).toBe(0);

  await choose(
    page,
    sharp(await hand(1))
      .jpeg({ quality: 90 })
      .toBuffer(),
  );
  await sees(page, 'A good capture');
  await claim(page, 'subject-1');
  await press(page, 'Save sample');
  await page.getByText('The pose was the same').waitFor();
  await page.getByText('1 of 3 presentations').waitFor();
  await shoot(page, 'same-pose');
});

it('tells how a slow save ended, beside the next capture or on another page', async () => {
  const { page } = await desk('Enrol');
  const saveSlowly = async (name) => {
    const { arrived } = await holdBack(page, '**/samples*');
    await claim(page, name);
    await press(page, 'Save sample');
    return arrived;
  };
  await choose(page, hand(2));
  const finishSaving = await saveSlowly('subject-2');
  await choose(page, hand(1, 1));
  await sees(page, 'A good capture');
  await finishSaving();
  await sees(page, 'Enrolled subject-2');
  await shoot(page, 'enrol-late');
  expect(await subjectField(page).inputValue()).toBe('');

  const finishRefusing = await saveSlowly('subject-3');
  await visit(page, 'Identify');
  await finishRefusing();
  await sees(page, 'Not saved for subject-3');
});

it('says so when an erased sample had become the last, and spares one that was added meanwhile', async () => {
  const { page, gallery } = await desk('Subjects');
  await press(page, 'Samples of subject-1');
  await press(page, 'Erase sample 1');
  const { sampleId } = await gallery.enroll('subject-1', await hand(1, 1));
  await press(page.getByRole('dialog'), 'Erase');
  await sees(page, 'Erased a sample of subject-1');

  const last = await gallery.enroll('subject-1', await hand(1, 2));
  await press(page, 'Samples of subject-1');
  await press(page, `Erase sample ${last.sampleId}`);
  await gallery.removeSample('subject-1', sampleId);
  await press(page.getByRole('dialog'), 'Erase');
  await sees(page, 'Erased subject-1');
  await page.getByText('That was their last sample').waitFor();
});

it('refuses an implausible or half-typed end date, and leaves a stored one alone', async () => {
  const { page, gallery } = await desk('Subjects');
  const [until, dialog] = [page.getByLabel('Last day of access'), page.getByRole('dialog')];
  const { until: stored } = await gallery.update('subject-1', { until: '1971-06-01' });
  await press(page, 'Edit subject-1');
  for (const year of ['20277', '0027', '2270']) {
    await until.fill(`${year}-01-31`);
    await press(dialog, 'Save');
    await dialog.getByText(`which is ${Number(year)}.`).waitFor();
    expect(await dialog.evaluate((element) => element.contains(document.activeElement))).toBe(true);
  }
  await until.press('Backspace');
  await press(dialog, 'Save');
  await press(dialog, 'Cancel');

  await press(page, 'Edit subject-1');
  await page.getByLabel('A new group').fill('lab');
  await press(dialog, 'Save');
  await sees(page, 'Saved the record of subject-1');
  expect(await gallery.subject('subject-1')).toMatchObject({ groups: ['lab'], until: stored, status: 'expired' });
});

it('does not put back a group that another desk has removed', async () => {
  const { page, gallery } = await desk('Subjects');
  await gallery.update('subject-1', { groups: ['vault'] });
  await press(page, 'Edit subject-1');
  await page.getByLabel('A new group').fill('lab');
  await gallery.update('subject-1', { groups: [] });
  await press(page.getByRole('dialog'), 'Save');
  await sees(page, 'Nothing was changed');
  expect((await gallery.subject('subject-1')).groups).toEqual([]);
});

it.each(['Erase', 'Edit', 'Rename'])(
  'does not %s somebody who has taken over the name that is shown',
  async (action) => {
    const { page, gallery } = await desk('Subjects');
    await page.getByRole('table').waitFor();
    await gallery.rename('subject-1', 'left-the-firm');
    await gallery.enroll('subject-1', await hand(2));
    await press(page, `${action} subject-1`);
    if (action === 'Erase') await press(page.getByRole('dialog'), 'Erase');
    await page.getByText('Somebody has changed or erased this record').waitFor();
    expect([await page.getByRole('dialog').count(), await namesIn(gallery)]).toEqual([
      0,
      ['left-the-firm', 'subject-1'],
    ]);
  },
);

it('opens one dialog however fast Edit is pressed, and refuses a repeated detail', async () => {
  const { page, gallery } = await desk('Subjects');
  await gallery.update('subject-1', { details: { team: 'optics' } });
  let answers = 0;
  page.on('requestfinished', (request) => request.url().includes('/subjects/-') && answers++);
  await page.getByRole('button', { name: 'Edit subject-1' }).evaluate((edit) => [edit.click(), edit.click()]);
  await eventually(() => answers).toBe(2);
  await press(page, 'Add a detail');
  await page.getByLabel('Name of the detail').last().fill('Team ');
  await page.getByLabel('Its value').last().fill('sales');
  await press(page.getByRole('dialog'), 'Save');
  await page.getByText('Two details are named').waitFor();
  await page.getByLabel('Name of the detail').last().fill('note');
  await page.getByLabel('Its value').last().fill('x'.repeat(1000));
  await press(page.getByRole('dialog'), 'Save');
  await page.getByText('The detail "note": give at most').waitFor();
  expect(await page.locator('dialog').count()).toBe(1);
  expect((await gallery.subject('subject-1')).details).toEqual({ team: 'optics' });
});

it('says that a failure has locked the name, and shows the lock in the list', async () => {
  const { page } = await desk('Verify', { subjectFailures: 1 });
  await subjectField(page).fill('subject-1');
  await choose(page, hand(2));
  await sees(page, 'subject-1 is now locked');
  await shoot(page, 'verify-locked');
  await visit(page, 'Subjects');
  await page.getByText('Locked', { exact: true }).waitFor();
});

it('speaks to an operator of a damaged file', async () => {
  const { page } = await desk('Identify');
  await choose(page, (await hand(1)).subarray(0, 3000));
  await sees(page, 'That cannot be used');
  expect(await page.locator('.notice').textContent()).not.toMatch(/vips|libpng|request/i);
});
