import { existsSync, mkdirSync } from 'node:fs';
import path from 'node:path';
import { chromium } from 'playwright-core';
import sharp from 'sharp';
import { afterAll, afterEach, expect } from 'vitest';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const TIMEOUT_MS = 60_000;

function findChromium() {
  const onPath = NAMES.flatMap((name) =>
    (process.env.PATH ?? '').split(path.delimiter).map((folder) => path.join(folder, name)),
  );
  const found = process.env.VEINGRAPH_CHROMIUM || onPath.find((file) => existsSync(file));
  if (!found) throw new Error('Chromium is not on the PATH. Install it, or name it in VEINGRAPH_CHROMIUM.');
  return found;
}

/**
 * Call at the top of a test file; returns a function that opens a page in a fresh profile. A test fails if its page
 * throws, breaks the content security policy, opens a script's dialog or asks another origin for anything.
 */
export function browserPages(args = async () => []) {
  let browser;
  const contexts = [];
  const faults = [];
  afterAll(async () => (await browser)?.close());
  afterEach(async () => {
    await Promise.all(contexts.splice(0).map((context) => context.close()));
    expect(faults.splice(0)).toEqual([]);
  });

  return async (url, options = {}) => {
    browser ??= chromium.launch({ executablePath: findChromium(), args: await args() });
    const context = await (await browser).newContext({ viewport: { width: 1280, height: 800 }, ...options });
    contexts.push(context);
    context.setDefaultTimeout(TIMEOUT_MS);
    const page = await context.newPage();
    const { origin } = new URL(url);
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('dialog', (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
    page.on(
      'console',
      (message) => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()),
    );
    page.on(
      'request',
      (request) => [origin, 'null'].includes(new URL(request.url()).origin) || faults.push(request.url()),
    );
    await page.goto(url);
    return page;
  };
}

export const sees = (page, heading) => page.getByRole('heading', { name: heading, exact: true }).waitFor();

export const press = (scope, name) => scope.getByRole('button', { name, exact: true }).click();

export async function visit(page, title) {
  await page.getByRole('link', { name: title, exact: true }).click();
  await sees(page, title);
}

export const consoleOf = (site) => `${site.url}/#key=${site.admin.key}`;

export const subjectField = (page) => page.getByLabel('Subject', { exact: true });

/** Several images are chosen together. */
export async function choose(page, ...images) {
  const files = (await Promise.all(images)).map((buffer) => ({ name: 'hand.png', mimeType: 'image/png', buffer }));
  await page.locator('input[type=file]').setInputFiles(files);
}

/** Gives the page a camera that shows whatever was last passed to the function that this resolves with. */
export async function directedCamera(page) {
  await page.evaluate(() => {
    const canvas = Object.assign(document.createElement('canvas'), { width: 376, height: 280 });
    const context = canvas.getContext('2d');
    let count = 0;
    setInterval(() => {
      const { picture, frozen } = window.scene ?? {};
      context.fillStyle = 'black';
      context.fillRect(0, 0, canvas.width, canvas.height);
      if (picture) context.drawImage(picture, 0, 0);
      // A flickering corner stands for the sensor's noise.
      context.fillStyle = `rgb(${Array(3).fill(1 + (frozen ? 0 : count++ % 4))})`;
      context.fillRect(0, 0, 8, 8);
    }, 50);
    navigator.mediaDevices.getUserMedia = async () => canvas.captureStream();
  });
  return async (image?, { frozen = false } = {}) =>
    page.evaluate(
      async ([base64, frozen]) => {
        const bytes = base64 && Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
        window.scene = { frozen, picture: bytes && (await createImageBitmap(new Blob([bytes]))) };
      },
      [(await image)?.toString('base64'), frozen],
    );
}

/** Holds back the page's next request to `route`. `arrived` resolves with the function that lets it go on. */
export async function holdBack(page, route) {
  let arrive;
  const arrived = new Promise((resolve) => (arrive = resolve));
  await page.route(route, (held) => arrive(() => held.continue()), { times: 1 });
  return { arrived };
}

/** Saves a picture of the page, if VEINGRAPH_SCREENSHOTS names a folder. */
export async function shoot(page, name, { fullPage = true } = {}) {
  const folder = process.env.VEINGRAPH_SCREENSHOTS;
  if (!folder) return;
  mkdirSync(folder, { recursive: true });
  await page.locator('[aria-busy]').waitFor({ state: 'detached' });
  const picture = sharp(await page.screenshot({ fullPage }));
  await picture.png({ palette: true }).toFile(path.join(folder, `${name}.png`));
}
