import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { FilmCamera, pictureOf } from '../../../research/synthetic/film.js';
import { CAPTURE_ADVICE } from '../../../src/util/errors.js';
import {
  browserPages,
  choose,
  consoleOf,
  directedCamera,
  holdBack,
  press,
  sees,
  shoot,
  subjectField,
  visit,
} from '../../support/browser.js';
import { scratchFolders } from '../../support/data.js';
import { hand, scratchServers } from '../../support/service.js';

const FILM = path.join(scratchFolders()(), 'camera.y4m');

/** Chromium's fake camera plays a Y4M file in a loop. This one shows hand 1 at rest. */
async function writeFilm() {
  const picture = await pictureOf(await hand(1, 1));
  const [camera, colour] = [new FilmCamera(picture), Buffer.alloc(picture.data.length / 2, 128)];
  const frames = Array.from({ length: 7 }, () => camera.frame(picture).map((level) => 16 + (219 / 255) * level));
  const header = `YUV4MPEG2 W${picture.width} H${picture.height} F15:1 Ip A1:1 C420jpeg\n`;
  const parts = [Buffer.from(header), ...frames.flatMap((luma) => [Buffer.from('FRAME\n'), luma, colour])];
  writeFileSync(FILM, Buffer.concat(parts));
}

const start = scratchServers();
const open = browserPages(async () => {
  await writeFilm();
  return [
    '--use-fake-ui-for-media-stream',
    '--use-fake-device-for-media-stream',
    `--use-file-for-fake-video-capture=${FILM}`,
  ];
});

/** A gallery that has hand 1 as subject-1, and the console at one of its pages with a camera that the test directs. */
async function desk(title, { settings = {}, ...options } = {}) {
  const site = await start(settings);
  await site.enrol('subject-1', 1);
  const page = await open(consoleOf(site), options);
  await visit(page, title);
  const outcomes = async (action) => (await site.gallery.audit({ action })).entries.map(({ outcome }) => outcome);
  return { site, page, outcomes, show: await directedCamera(page) };
}

async function switchOn(page) {
  await press(page, 'Use camera');
  return page.locator('video').evaluateHandle((video) => video.srcObject.getVideoTracks()[0]);
}

const stateOf = (track) => track.evaluate(({ readyState }) => readyState);
const caption = (page, words) => page.locator('.caption').getByText(words).waitFor();

it('shows the mode, outlasts guidance that hangs, identifies from one burst, and switches the camera off', async () => {
  const site = await start();
  await site.enrol('subject-1', 1);
  const page = await open(consoleOf(site));
  await page.route('**/v1/guide*', () => undefined);
  const track = await switchOn(page);
  await page.getByText('376×280, 15 fps').waitFor();
  await caption(page, 'slow to answer');
  const [answer] = await Promise.all([page.waitForResponse('**/v1/identify*'), page.unroute('**/v1/guide*')]);
  await sees(page, 'This is subject-1');
  expect((await answer.json()).frames.given).toBeGreaterThanOrEqual(3);
  expect((await site.gallery.audit({ action: 'identify' })).entries).toHaveLength(1);
  expect(await stateOf(track)).toBe('ended');
});

it('reports a frozen camera and decides nothing, also on request', async () => {
  const { page, show, outcomes } = await desk('Identify');
  await show(hand(1, 1), { frozen: true });
  await switchOn(page);
  await caption(page, 'The camera is frozen');
  await press(page, 'Take picture');
  await page.getByRole('alert').getByText('The camera is frozen').waitFor();
  expect(await outcomes('identify')).toEqual([]);
});

describe('verification judges the hand that is at the sensor now', () => {
  it('after a lock, and after a corrected name', async () => {
    const { site, page, show, outcomes } = await desk('Verify', { settings: { subjectFailures: 1 } });
    await site.admin.post('/v1/subjects/subject-1/verify', hand(3));
    const unlock = () => site.admin.delete('/v1/subjects/subject-1/lock');
    await show(hand(1, 1));
    await subjectField(page).fill('subject-1');
    await switchOn(page);
    await sees(page, 'Locked after too many failures');
    await Promise.all([show(hand(2)), unlock()]);
    await press(page, 'Try again');
    await sees(page, 'No match');

    await Promise.all([show(hand(1, 1)), unlock()]);
    await subjectField(page).fill('subject-11');
    await press(page, 'Verify');
    await sees(page, 'Not found');
    await show(hand(2));
    await subjectField(page).fill('subject-1');
    await press(page, 'Verify');
    await sees(page, 'No match');
    expect(await outcomes('verify')).not.toContain('match');
  });

  it("and only against a confirmed name: not a late one, a half-typed one or the last person's", async () => {
    const { page, show, outcomes } = await desk('Verify');
    const waitsWithSteadyHand = async () => {
      await caption(page, 'press Verify');
      for (let look = 0; look < 4; look++) await page.waitForResponse('**/v1/guide*');
    };
    await show(hand(1, 1));
    await switchOn(page);
    await waitsWithSteadyHand();
    await page.locator('.ring.ready').waitFor();
    await shoot(page, 'camera');
    await press(page, 'Take picture');
    await page.getByText('Now give the name').waitFor();
    await show(hand(2));
    await subjectField(page).fill('subject-1');
    await press(page, 'Verify');
    await sees(page, 'No match');

    await switchOn(page);
    await waitsWithSteadyHand();
    await subjectField(page).fill('subj');
    await show(hand(1, 1));
    await waitsWithSteadyHand();
    await subjectField(page).fill('subject-1');
    await page.keyboard.press('Enter');
    await sees(page, 'This is subject-1');
    expect(await outcomes('verify')).toEqual(['match', 'no-match']);
  });
});

it('outlasts a camera that is slow to open, and with slow guidance judges no hand that has gone', async () => {
  const { page, show, outcomes } = await desk('Verify');
  await page.evaluate(() => {
    const { getUserMedia } = navigator.mediaDevices;
    const opened = new Promise((resolve) => (window.openCamera = resolve));
    navigator.mediaDevices.getUserMedia = () => opened.then(getUserMedia);
  });
  await press(page, 'Use camera');
  await subjectField(page).fill('subject-1');
  await press(page, 'Verify');
  await page.getByText('Waiting for the hand').waitFor();
  await page.evaluate(() => window.openCamera());
  await press(page, 'Switch off');
  await page.getByText('No decision yet').waitFor();

  // The owner leaves while guidance on their steady hand is under way: after the press, and then before it.
  for (const isPressedFirst of [true, false]) {
    await show(hand(1, 1));
    await press(page, 'Use camera');
    await subjectField(page).fill('');
    await subjectField(page).fill('subject-1');
    await page.locator('.ring.ready').waitFor();
    await page.waitForResponse('**/v1/guide*');
    let answer = await (await holdBack(page, '**/v1/guide*')).arrived;
    if (isPressedFirst) {
      await press(page, 'Verify');
      await page.waitForTimeout(700);
      const { arrived } = await holdBack(page, '**/v1/guide*');
      await answer();
      answer = await arrived;
    }
    await show(hand(2));
    if (!isPressedFirst) await press(page, 'Verify');
    await page.waitForTimeout(isPressedFirst ? 1000 : 0);
    await answer();
    await sees(page, 'No match');
  }
  expect(await outcomes('verify')).toEqual(['no-match', 'no-match']);
});

describe('an enrolment', () => {
  it('keeps a still while its own hand comes and goes, and drops it for another hand or when it is old', async () => {
    const { site, page, show } = await desk('Enrol');
    await show(hand(5));
    await switchOn(page);
    await sees(page, 'A good capture');
    await Promise.all([page.waitForResponse('**/v1/guide*'), show()]);
    const [compared] = await Promise.all([page.waitForResponse('**/v1/compare*'), show(hand(5, 1))]);
    expect((await compared.json()).match).toBe(true);
    expect(await page.getByText('was dropped').count()).toBe(0);
    await subjectField(page).fill('subject-5');
    await show(hand(6));
    await page.getByText('Another hand has come').waitFor();
    expect(await subjectField(page).inputValue()).toBe('');
    await sees(page, 'A good capture');
    await shoot(page, 'camera-enrol-dropped');

    await show();
    await page.evaluate(() => {
      const { now } = Date;
      Date.now = () => now() + 60_000;
    });
    await page.getByText('It was too old').waitFor();
    await subjectField(page).fill('subject-7');
    await page.keyboard.press('Enter');
    expect(await page.getByRole('button', { name: 'Save sample' }).isDisabled()).toBe(true);
    expect((await site.gallery.stats()).subjects).toBe(1);
  });

  /** Saves the first sample of hand 5, which then stays in view. */
  async function series(options?) {
    const given = await desk('Enrol', options);
    const { page, show } = given;
    await show(hand(5));
    await subjectField(page).fill('subject-5');
    const track = await switchOn(page);
    await press(page, 'Save sample');
    await caption(page, 'Take the hand away, then');
    const present = async (image) => {
      await caption(page, 'Take the hand away, then');
      await show();
      await caption(page, CAPTURE_ADVICE['too-dark']);
      await show(image);
    };
    return { ...given, track, present };
  }

  it('goes through three presentations and past one refusal, with the picture in view on a phone', async () => {
    const { site, page, track, present } = await series({ viewport: { width: 390, height: 700 } });
    const isInView = () =>
      page.locator('.picture').evaluate((picture) => {
        const { top, bottom } = picture.getBoundingClientRect();
        return top >= 0 && bottom <= innerHeight;
      });
    await page.getByText('1 of 3 presentations').waitFor();
    expect(await isInView()).toBe(true);
    await shoot(page, 'camera-enrol', { fullPage: false });
    await present(hand(6));
    await sees(page, 'Not saved for subject-5');
    expect(await isInView()).toBe(true);
    await shoot(page, 'camera-enrol-refused', { fullPage: false });
    await present(hand(5, 1));
    await page.getByText('2 of 3 presentations').waitFor();
    await present(hand(5, 2));
    await page.getByText('is well enrolled, with 3 samples').waitFor();
    expect([await stateOf(track), await subjectField(page).inputValue()]).toEqual(['ended', '']);
    expect((await site.gallery.identify(await hand(5, 3))).match).toBe('subject-5');
  });

  it('takes no second presentation from a hand that stays where it is', async () => {
    const { site, page, show, track } = await series();
    await show(hand(5, 1));
    await page.waitForTimeout(2000);
    await press(page, 'Stop here');
    expect([await stateOf(track), (await site.gallery.subject('subject-5')).samples.length]).toEqual(['ended', 1]);
  });

  it('saves nothing under a name that was erased in mid-series', async () => {
    const { site, page, present } = await series();
    await site.gallery.remove('subject-5');
    await present(hand(6));
    await page.getByText('Their record was erased or changed').waitFor();
    expect([(await site.gallery.stats()).subjects, await subjectField(page).inputValue()]).toEqual([1, '']);
  });

  it('does not bring back the previous hand on a quick double press', async () => {
    const { page, show } = await desk('Enrol');
    await show(hand(5));
    await switchOn(page);
    await sees(page, 'A good capture');
    await show();
    await page.waitForTimeout(500);
    await page.getByRole('button', { name: 'Use camera' }).evaluate((button) => [button.click(), button.click()]);
    await sees(page, 'This capture cannot be used');
  });

  it("cannot save the last person's hand once the camera is on", async () => {
    const { site, page } = await desk('Enrol');
    await choose(page, hand(2));
    await sees(page, 'A good capture');
    const track = await switchOn(page);
    await subjectField(page).fill('subject-2');
    await page.keyboard.press('Enter');
    expect(await page.getByRole('button', { name: 'Save sample' }).isDisabled()).toBe(true);
    expect(await page.locator('.hands').count()).toBe(0);
    await caption(page, CAPTURE_ADVICE['too-dark']);
    await visit(page, 'Subjects');
    expect([await stateOf(track), (await site.gallery.stats()).samples]).toEqual(['ended', 1]);
  });
});
