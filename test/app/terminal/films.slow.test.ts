// Films play at their own pace and mostly wait, so both run at once.
import path from 'node:path';
import { it } from 'vitest';
import { veingraph } from '../../support/cli.js';
import { dataPath, hasRealData, scratchFolders } from '../../support/data.js';
import { scratchServers } from '../../support/service.js';
import { startTerminal } from '../../support/terminal.js';

const scratch = scratchFolders();
const start = scratchServers({ lasting: true });

/** Three visitors match once each, an impostor leaves one entry, and the camera freezes on the last. */
async function expectFiveVisits({ expect, onTestFinished }, site, film, subjects) {
  const terminal = startTerminal(['--source', film, '--db', site.db], {}, onTestFinished);
  expect([await terminal.exited, terminal.stderr]).toEqual([0, '']);
  expect(terminal.verdicts()).toEqual([...subjects, null]);
  expect(terminal.events.at(-1).event).toBe('camera-frozen');
  const { entries } = await site.gallery.audit({ action: 'identify' });
  expect(entries.map(({ outcome }) => outcome).join(' ')).toMatch(/^no-match match match match$/);
}

it.concurrent("opens for the visitors in synth's film", async (context) => {
  const site = await start();
  const set = (
    await veingraph(['synth', '--out', path.join(scratch(), 'hands'), '--hands', '8', '--film', '--json'])
  ).json();
  await veingraph(['enroll', '--from', set.references, '--db', site.db]);
  await expectFiveVisits(context, site, set.film, ['s001', 's002', 's003']);
});

it.skipIf(!hasRealData).concurrent('opens for the visitors in a film of real hands', async (context) => {
  const site = await start();
  for (const person of ['008', '011', '014', '020']) {
    await site.gallery.enroll(person, dataPath(`dorsal/images/person_${person}_db1_L1.png`));
  }
  await expectFiveVisits(context, site, dataPath('door/morning.avi'), ['008', '011', '014']);
});
