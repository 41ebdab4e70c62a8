import { expect, it } from 'vitest';
import { revokeKey } from '../../../app/server/api-keys.js';
import { addUnchecked } from '../../../gallery/experiments.js';
import { browserPages, choose, consoleOf, press, sees, subjectField, visit } from '../../support/browser.js';
import { eventually } from '../../support/eventually.js';
import { darkImage, hand, scratchServers } from '../../support/service.js';

const HOSTILE = '<img src=x onerror=alert(1)>';

const start = scratchServers();
const open = browserPages();
const signedIn = (site, options?) => open(consoleOf(site), options);

async function drop(page, ...images) {
  const dataTransfer = await page.evaluateHandle(
    (files) => {
      const transfer = new DataTransfer();
      for (const base64 of files) {
        transfer.items.add(new File([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))], 'hand.png'));
      }
      return transfer;
    },
    (await Promise.all(images)).map((image) => image.toString('base64')),
  );
  await page.locator('.drop-zone').dispatchEvent('drop', { dataTransfer });
}

it.each([HOSTILE, '..'])('enrols, identifies, rejects and erases a subject named %s', async (name) => {
  const site = await start();
  const page = await signedIn(site);
  await visit(page, 'Subjects');
  await page.getByText('Nobody is enrolled yet').waitFor();

  await visit(page, 'Enrol');
  await drop(page, hand(1));
  await page.getByRole('img', { name: 'The extracted veins' }).waitFor();
  expect((await site.gallery.stats()).samples).toBe(0);
  await subjectField(page).fill(name);
  await page.getByRole('combobox').selectOption('Left');
  await press(page, 'Save sample');
  await sees(page, `Enrolled ${name}`);
  expect((await site.gallery.subject(name)).hands).toEqual([{ hand: 'left', samples: 1 }]);
  expect(await subjectField(page).inputValue()).toBe('');
  await press(page, 'Add another sample');
  expect(await subjectField(page).inputValue()).toBe(name);

  await visit(page, 'Identify');
  await choose(page, hand(1, 1));
  await sees(page, `This is ${name}`);
  expect(await page.locator('.hands image').count()).toBe(2);
  expect(await page.locator('.hands .pair').count()).toBeGreaterThan(5);
  await choose(page, hand(2));
  await sees(page, 'No match');
  expect(await page.locator('.hands image').count()).toBe(1);

  await visit(page, 'Verify');
  await subjectField(page).fill(name);
  await choose(page, hand(1, 1));
  await sees(page, `This is ${name}`);
  await choose(page, hand(2));
  await page.getByText('Check the name').waitFor();
  await press(page, 'Verify');
  await sees(page, 'No match');

  await visit(page, 'Audit trail');
  await page
    .getByRole('cell', { name: `${name} left hand`, exact: true })
    .first()
    .waitFor();
  expect(await page.locator('main img').count()).toBe(0);

  await visit(page, 'Subjects');
  await press(page, `Erase ${name}`);
  await press(page.getByRole('dialog'), 'Erase');
  await page.getByText('Nobody is enrolled yet').waitFor();
  expect((await site.gallery.stats()).subjects).toBe(0);
  await visit(page, 'Audit trail');
  await page.getByRole('cell', { name: 'Erased (#1)' }).first().waitFor();
});

it('takes several files for one burst on Enrol, Identify and Verify', async () => {
  const site = await start();
  const page = await signedIn(site);
  await visit(page, 'Enrol');
  await drop(page, darkImage(), hand(1));
  const brightestInPreview = (image) => {
    const context = new OffscreenCanvas(20, 20).getContext('2d');
    context.drawImage(image, 0, 0, 20, 20);
    return Math.max(...context.getImageData(0, 0, 20, 20).data.filter((_, i) => i % 4 === 0));
  };
  await eventually(() => page.getByAltText('The chosen capture').evaluate(brightestInPreview)).toBeGreaterThan(50);
  await subjectField(page).fill('subject-1');
  await press(page, 'Save sample');
  await sees(page, 'Enrolled subject-1');
  await page.keyboard.press('Tab');
  expect(await page.locator(':focus').textContent()).toBe('Add another sample');
  for (const title of ['Identify', 'Verify']) {
    await visit(page, title);
    if (title === 'Verify') await subjectField(page).fill('subject-1');
    await choose(page, hand(1, 1), darkImage(), hand(1, 2));
    await sees(page, 'This is subject-1');
    await page.getByText('2 of 3', { exact: true }).waitFor();
  }
  await choose(page, ...Array(17).fill(darkImage()));
  await page.getByText('Give 1 to 16 images').waitFor();
});

it('gives advice on an unusable capture, and saves a duplicate only after a warning', async () => {
  const site = await start();
  await site.enrol('subject-1', 1);
  const page = await signedIn(site);
  await visit(page, 'Enrol');
  await choose(page, darkImage());
  await sees(page, 'This capture cannot be used');
  expect(await page.getByRole('button', { name: 'Save sample' }).isDisabled()).toBe(true);

  await choose(page, hand(1, 1));
  await subjectField(page).fill('subject-2');
  await press(page, 'Save sample');
  await page.getByText('already enrolled as the hand of "subject-1"').waitFor();
  await press(page, 'Override…');
  expect((await site.gallery.stats()).subjects).toBe(1);
  await press(page, 'Save anyway');
  await sees(page, 'Enrolled subject-2');
  await visit(page, 'Identify');
  await choose(page, hand(1, 2));
  await sees(page, 'Ambiguous');
});

it('searches, pages and erases by keyboard, on a narrow screen', async () => {
  const site = await start();
  const capture = await site.recogniser.capture(await hand(1));
  const names = ['W'.repeat(200), ...Array.from({ length: 12 }, (_, index) => `subject-${index + 1}`)];
  await addUnchecked(
    site.gallery,
    names.map((subject) => ({ subject, capture })),
  );
  await site.gallery.enroll('subject-1', await hand(1, 1), { force: true });
  const page = await signedIn(site, { viewport: { width: 360, height: 740 } });
  const shown = () => page.locator('section tbody bdi').allTextContents();
  const hit = (name) => page.getByRole('button', { name, exact: true }).last().press('Enter');
  for (const title of ['Verify', 'Enrol', 'Doors', 'Keys', 'Audit trail', 'Identify', 'Subjects']) {
    await visit(page, title);
    await page.locator('[aria-busy]').waitFor({ state: 'detached' });
    expect(await page.evaluate(() => document.documentElement.scrollWidth), title).toBe(360);
    const heights = await page.getByRole('button').evaluateAll((all) => all.map(({ offsetHeight }) => offsetHeight));
    expect(Math.min(...heights), title).toBeGreaterThanOrEqual(44);
  }

  await hit('Next');
  await eventually(shown).toEqual(['subject-12']);
  await hit('Erase subject-12');
  await page.keyboard.press('Escape');
  expect((await site.gallery.stats()).subjects).toBe(13);
  await eventually(() => page.evaluate(() => document.activeElement.ariaLabel)).toBe('Erase subject-12');
  await hit('Erase subject-12');
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await eventually(shown).toEqual(names.slice(0, 12));

  await page.getByRole('searchbox').fill('SUBJECT-1');
  await eventually(shown).toEqual(['subject-1', 'subject-10', 'subject-11']);
  await hit('Samples of subject-1');
  await hit('Erase sample 2');
  await hit('Erase');
  await sees(page, 'Erased a sample of subject-1');
  expect((await site.gallery.subject('subject-1')).samples).toHaveLength(1);
});

it("signs in with an admin's or a reader's key only, and out when it is revoked", async () => {
  const site = await start();
  const page = await open(site.url);
  const signIn = async (key, heading) => {
    await page.getByLabel('Admin key').fill(key);
    await page.keyboard.press('Enter');
    await sees(page, heading);
  };
  await signIn('wrong', 'The key was not accepted');
  await signIn(site.terminal.key, 'This is not an admin key');
  await signIn((await site.client('reader')).key, 'Audit trail');
  await page.getByRole('table').waitFor();
  expect(await page.getByRole('link').allTextContents()).toEqual(['Audit trail']);
  await press(page, 'Sign out');
  await signIn(` ${site.admin.key} `, 'Identify');
  await page.reload();
  await sees(page, 'Identify');

  await revokeKey(site.gallery, site.admin.id);
  await choose(page, hand(1));
  await sees(page, 'The key was not accepted');
  expect(await page.evaluate(() => sessionStorage.length + localStorage.length)).toBe(0);
});

it('shows that it is busy, offers to try again, and never shows a late answer beside a newer capture', async () => {
  const site = await start();
  await site.enrol('subject-1', 1);
  const page = await signedIn(site);
  await sees(page, 'Identify');
  expect(page.url()).not.toContain(site.admin.key);
  await page.route('**/v1/identify*', (route) => route.abort(), { times: 1 });
  await choose(page, hand(1, 1));
  await sees(page, 'No answer from the server');
  await press(page, 'Try again');
  await sees(page, 'This is subject-1');

  let held;
  await page.route('**/v1/identify*', (route) => (held = route), { times: 1 });
  await choose(page, hand(1, 1));
  await page.getByText('Searching…').waitFor();
  await eventually(() => held).toBeDefined();
  await choose(page, hand(2));
  await sees(page, 'No match');
  await Promise.all([page.waitForEvent('requestfinished'), held.continue()]);
  await page.evaluate(() => new Promise((resolve) => setTimeout(resolve, 200)));
  expect(await page.locator('.notice h2').first().textContent()).toBe('No match');
});
