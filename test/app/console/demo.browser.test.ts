// Walks through the demo. With VEINGRAPH_SCREENSHOTS=<folder> it also saves a picture of each step there;
// console.png is the README's.
import { expect, it } from 'vitest';
import { browserPages, press, sees, shoot, visit } from '../../support/browser.js';
import { serverProcesses } from '../../support/service.js';

const launch = serverProcesses();
const open = browserPages();
const folder = process.env.VEINGRAPH_SCREENSHOTS;

it('tries every kind of hand in one click', async () => {
  const demo = await launch(['demo', '--serve']);
  const page = await open(demo.console, {
    viewport: { width: 1320, height: 880 },
    deviceScaleFactor: folder ? 1.25 : 1,
  });
  const attempt = async (label, heading, picture) => {
    await press(page, label);
    await sees(page, heading);
    await shoot(page, picture);
  };
  await sees(page, 'Identify');
  await shoot(page, 'identify-empty');
  await attempt('subject-2', 'This is subject-2', 'console');
  await attempt('An impostor', 'No match', 'identify-impostor');
  await attempt('An unusable capture', 'This capture cannot be used', 'identify-unusable');

  await visit(page, 'Enrol');
  await press(page, 'A new hand');
  await page.getByRole('img', { name: 'The extracted veins' }).waitFor();
  await shoot(page, 'enrol');
  await attempt('Save sample', 'Enrolled subject-7', 'enrol-saved');
  await press(page, 'An impostor');
  await attempt('Save sample', 'Not saved', 'enrol-refused');

  await visit(page, 'Verify');
  await attempt('A new hand', 'This is subject-7', 'verify');
  await visit(page, 'Audit trail');
  await shoot(page, 'audit');
  await visit(page, 'Subjects');
  await attempt('Samples of subject-7', 'Samples of subject-7', 'samples');
  await press(page, 'Close');
  await shoot(page, 'subjects');

  await page.setViewportSize({ width: 390, height: 760 });
  await page.emulateMedia({ colorScheme: 'dark' });
  await shoot(page, 'narrow-subjects');
  await visit(page, 'Audit trail');
  await shoot(page, 'narrow-audit');
  await visit(page, 'Keys');
  await shoot(page, 'narrow-keys');
  await visit(page, 'Identify');
  await attempt('subject-3', 'This is subject-3', 'narrow-identify');
  expect(
    await page.getByRole('region', { name: 'Result' }).evaluate((card) => card.getBoundingClientRect().top),
  ).toBeLessThan(380);
  await attempt('Sign out', 'Sign in', 'narrow-sign-in');
  expect(await demo.stop()).toBe(0);
});
