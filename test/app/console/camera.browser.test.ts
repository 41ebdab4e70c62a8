import { writeFileSync } from 'node:fs';
import path from 'node:path';
import sharp from 'sharp';
import { expect, it } from 'vitest';
import { CAPTURE_ADVICE } from '../../../src/util/errors.js';
import { browserPages, choose, consoleOf, press, sees, shoot, subjectField, visit } from '../../support/browser.js';
import { scratchFolders } from '../../support/data.js';
import { darkImage, hand, scratchServers } from '../../support/service.js';

const [WIDTH, HEIGHT, FRAMES_PER_SECOND] = [480, 360, 5];
const FILM = path.join(scratchFolders()(), 'camera.y4m');

const start = scratchServers();
const open = browserPages(async () => [
  '--use-fake-ui-for-media-stream',
  '--use-fake-device-for-media-stream',
  `--use-file-for-fake-video-capture=${FILM}`,
]);

/** Chromium's fake camera plays a Y4M file in a loop, from the start whenever it is opened. */
async function film(...scenes) {
  const parts = [Buffer.from(`YUV4MPEG2 W${WIDTH} H${HEIGHT} F${FRAMES_PER_SECOND}:1 Ip A1:1 C420jpeg\n`)];
  for (const [image, seconds] of scenes) {
    const grey = sharp(await image).resize(WIDTH, HEIGHT);
    const luma = await grey
      .extractChannel(0)
      .linear(219 / 255, 16)
      .raw()
      .toBuffer();
    const frame = Buffer.concat([Buffer.from('FRAME\n'), luma, Buffer.alloc((WIDTH * HEIGHT) / 2, 128)]);
    parts.push(...Array(seconds * FRAMES_PER_SECOND).fill(frame));
  }
  writeFileSync(FILM, Buffer.concat(parts));
}

async function switchOn(page) {
  await press(page, 'Use camera');
  return page.locator('video').evaluateHandle((video) => video.srcObject.getVideoTracks()[0]);
}

const stateOf = (track) => track.evaluate(({ readyState }) => readyState);
const outcomes = async (site, action) => (await site.gallery.audit({ action })).entries.map(({ outcome }) => outcome);

it('guides, then identifies a steady hand from one burst, and switches the camera off', async () => {
  const site = await start();
  await site.enrol('subject-1', 1);
  await film([hand(1, 1), 1]);
  const page = await open(consoleOf(site));
  // The second look waits, so that what the first one shows stays on the page.
  let [looks, goOn] = [0, undefined];
  const seen = new Promise((resolve) => (goOn = resolve));
  await page.route('**/v1/guide*', async (route) => {
    if (++looks > 1) await seen;
    await route.continue();
  });
  const answer = page.waitForResponse('**/v1/identify*');
  const track = await switchOn(page);
  await page.getByText('Hold still').waitFor();
  expect([await page.locator('.ring.ready').count(), await outcomes(site, 'identify')]).toEqual([1, []]);
  await shoot(page, 'camera');
  goOn();
  await sees(page, 'This is subject-1');
  expect((await (await answer).json()).frames.given).toBe(5);
  expect(await outcomes(site, 'identify')).toEqual(['match']);
  expect(await stateOf(track)).toBe('ended');
});

it('leads an enrolment through three presentations', async () => {
  const site = await start();
  await film(
    ...[0, 1, 2].flatMap((capture) => [
      [hand(5, capture), 8],
      [darkImage(), 2],
    ]),
  );
  const page = await open(consoleOf(site));
  await visit(page, 'Enrol');
  await subjectField(page).fill('subject-5');
  const track = await switchOn(page);
  await press(page, 'Save sample');
  await page.getByText('1 of 3 presentations').waitFor();
  await shoot(page, 'camera-enrol');
  await page.getByText('is well enrolled, with 3 samples').waitFor();
  await shoot(page, 'camera-enrolled');
  expect([await stateOf(track), await subjectField(page).inputValue()]).toEqual(['ended', '']);
  expect((await site.gallery.identify(await hand(5, 3))).match).toBe('subject-5');
});

it('takes no second presentation from a hand that stays where it is', async () => {
  const site = await start();
  await film([hand(5), 1]);
  const page = await open(consoleOf(site));
  await visit(page, 'Enrol');
  await subjectField(page).fill('subject-5');
  const track = await switchOn(page);
  await press(page, 'Save sample');
  await page.getByText('Take the hand away, then').waitFor();
  for (let look = 0; look < 6; look++) await page.waitForResponse('**/v1/guide*');
  await press(page, 'Stop here');
  expect([await stateOf(track), (await site.gallery.stats()).samples]).toEqual(['ended', 1]);
});

it('verifies the hand in the live picture, and not the capture before it', async () => {
  const site = await start();
  await site.enrol('subject-1', 1);
  await film([hand(5), 1]);
  const page = await open(consoleOf(site));
  await visit(page, 'Verify');
  await subjectField(page).fill('subject-1');
  await choose(page, hand(1, 1));
  await sees(page, 'This is subject-1');
  await switchOn(page);
  expect(await page.getByText('This is subject-1').count()).toBe(0);
  await press(page, 'Verify');
  await sees(page, 'No match');
  expect(await outcomes(site, 'verify')).toEqual(['no-match', 'match']);
});

it("cannot save the last person's hand once the camera is on, and takes a picture on request", async () => {
  const site = await start();
  await film([darkImage(), 1]);
  const page = await open(consoleOf(site));
  await visit(page, 'Enrol');
  await choose(page, hand(1));
  await sees(page, 'A good capture');
  const track = await switchOn(page);
  await subjectField(page).fill('subject-2');
  await page.keyboard.press('Enter');
  expect(await page.getByRole('button', { name: 'Save sample' }).isDisabled()).toBe(true);
  expect(await page.locator('.hands').count()).toBe(0);
  await page.getByText(CAPTURE_ADVICE['too-dark']).waitFor();
  await press(page, 'Take picture');
  await sees(page, 'This capture cannot be used');
  await visit(page, 'Subjects');
  expect([await stateOf(track), (await site.gallery.stats()).samples]).toEqual(['ended', 0]);
});
