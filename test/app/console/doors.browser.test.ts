import { expect, it, onTestFinished, vi } from 'vitest';
import { browserPages, consoleOf, press, sees, shoot, subjectField, visit } from '../../support/browser.js';
import { eventually } from '../../support/eventually.js';
import { hand, scratchServers } from '../../support/service.js';
import { networkCamera, startTerminal } from '../../support/terminal.js';

const start = scratchServers();
const open = browserPages();

it("enrols and aims with a door's camera, while the door stays shut, and shows the door's state", async () => {
  const [site, camera] = [await start(), await networkCamera(hand(1))];
  const { key } = await site.client('terminal', { label: 'Front' });
  const terminal = startTerminal(['--source', camera.url, '--server', site.url], { VEINGRAPH_TERMINAL_KEY: key });
  const page = await open(consoleOf(site));
  await terminal.next('ready');
  await visit(page, 'Enrol');
  await subjectField(page).fill('ann');
  await page.getByLabel('Capture at').selectOption({ label: 'Front' });
  await terminal.next('camera-lent');
  await camera.show(hand(1));
  await terminal.next('no-decision');
  await press(page, 'Save sample');
  await eventually(async () => (await site.gallery.stats()).samples).toBe(1);
  await shoot(page, 'enrol-at-door');

  await visit(page, 'Doors');
  const front = page.getByRole('region', { name: 'Front' });
  await press(front, 'Aim');
  await front.getByRole('row', { name: /Width of the hand \d+ px at least/ }).waitFor();
  await press(front, 'Check mirroring and stretch');
  await front.getByText('neither mirrored nor stretched').waitFor();
  await shoot(page, 'aim');
  // With another hand in between, Ann's next is a new visit however soon it comes.
  await camera.show(hand(2));
  await terminal.next('no-decision');
  await camera.show();
  await front.getByText('No hand was found').waitFor();
  await press(front, 'Stop aiming');
  const loans = async () => (await site.gallery.audit({ action: 'loan' })).entries.map(({ outcome }) => outcome);
  await eventually(loans).toEqual(['ended', 'started', 'ended', 'started']);
  await eventually(() => terminal.events.findLast(({ event }) => /lent|returned/.test(event)).event).toBe(
    'camera-returned',
  );
  expect(terminal.verdicts()).toEqual([]);

  await camera.show(hand(1, 1));
  await eventually(terminal.verdicts).toEqual(['ann']);
  await terminal.stop();
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 30_000);
  onTestFinished(() => clock.mockRestore());
  await visit(page, 'Keys');
  await visit(page, 'Doors');
  await front.getByText('Offline').waitFor();
  await front.getByRole('row', { name: 'Last day 1 100%' }).waitFor();
  await press(front, 'Aim');
  await front.getByText('This door is offline.').waitFor();
  await sees(page, 'Front');
  await shoot(page, 'doors');
});
