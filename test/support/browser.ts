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

export const eventually = (read) => expect.poll(read, { timeout: TIMEOUT_MS });

export async function choose(page, image) {
  await page
    .locator('input[type=file]')
    .setInputFiles({ name: 'hand.png', mimeType: 'image/png', buffer: await image });
}

/** Holds back the page's next request to `route`. `arrived` resolves with the function that lets it go on. */
export async function holdBack(page, route) {
  let arrive;
  const arrived = new Promise((resolve) => (arrive = resolve));
  await page.route(route, (held) => arrive(() => held.continue()), { times: 1 });
  return { arrived };
}

/** Saves a picture of the page, if VEINGRAPH_SCREENSHOTS names a folder. */
export async function shoot(page, name) {
  const folder = process.env.VEINGRAPH_SCREENSHOTS;
  if (!folder) return;
  mkdirSync(folder, { recursive: true });
  await page.locator('[aria-busy]').waitFor({ state: 'detached' });
  const picture = sharp(await page.screenshot({ fullPage: true }));
  await picture.png({ palette: true }).toFile(path.join(folder, `${name}.png`));
}
