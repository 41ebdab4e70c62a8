import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { packagePath } from '../../../src/util/package.js';
import { Random } from '../../../research/random.js';
import { fill, names, open, range, sqlitePlaces, whose } from '../../support/gallery.js';
import { image, standIn } from '../../support/stand-in.js';

const newPlace = sqlitePlaces();
const WRITER = packagePath('test/support/gallery-writer.js');

/** Runs the writer until `until` resolves, or to its end, and returns its lines. */
async function runWriter(place, job, first, { until, shell = 'exec "$@"' }) {
  const args = ['-c', shell, 'bash', process.execPath, WRITER, JSON.stringify(place), job, first];
  const child = spawn('bash', args, { stdio: ['ignore', 'pipe', 'inherit'] });
  let output = '';
  child.stdout.on('data', (chunk) => (output += chunk));
  const printed = async (word) => {
    while (!output.includes(word)) await once(child.stdout, 'data');
  };
  void until?.(printed).then(() => child.kill('SIGKILL'));
  await once(child, 'close');
  return output.trim().split('\n');
}

const handsIn = (lines, word) =>
  lines.filter((line) => line.startsWith(word)).map((line) => Number(line.split(' ')[1]));

async function expectAllAcknowledged(place, lines) {
  const gallery = await open(place, { recogniser: standIn({ bulk: 6000 }) });
  const kept = handsIn(lines, 'enrolled').filter((hand) => !handsIn(lines, 'removing').includes(hand));
  expect(kept.length).toBeGreaterThan(5);
  const listed = await names(gallery);
  expect(listed).toEqual(expect.arrayContaining(kept.map((hand) => `subject-${hand}`)));
  for (const hand of handsIn(lines, 'removed')) expect(listed).not.toContain(`subject-${hand}`);
  for (const hand of kept) expect(await whose(gallery, hand)).toBe(`subject-${hand}`);
  expect((await gallery.check()).problems).toEqual([]);
  return gallery;
}

test('loses nothing acknowledged in 100 kills of two writers, from the making of the gallery on', async () => {
  const place = newPlace();
  const lines = [];
  const killAgainAndAgain = async (writer) => {
    const random = new Random('kills', writer);
    for (const round of range(50)) {
      // Half fall while the gallery is opened, and half once the writer is at work, however slow the machine is.
      const until = (printed) => printed(round % 2 ? 'enrolled' : 'ready').then(() => sleep(random.between(0, 40)));
      lines.push(...(await runWriter(place, 'enroll', 1 + 1000 * (2 * round + writer), { until })));
    }
  };
  await Promise.all([0, 1].map(killAgainAndAgain));
  expect(lines.filter((line) => line === 'ready')).toHaveLength(100);
  expect(lines.filter((line) => line.startsWith('failed'))).toEqual([]);
  await expectAllAcknowledged(place, lines);
}, 600_000);

test('opens after a kill at any moment of a rekey', async () => {
  const place = newPlace();
  await fill(await open(place), range(20));
  const random = new Random('rekey kills');
  for (const round of range(8)) {
    const until = (printed) => printed('ready').then(() => sleep(random.between(10, 150)));
    expect(await runWriter(place, 'rekey', 0, { until })).toEqual(['ready']);
    const gallery = await open(place);
    expect(await whose(gallery, round)).toBe(`subject-${round}`);
    expect(await gallery.check()).toMatchObject({ ok: true, samples: 20 });
    await gallery.close();
  }
});

test('says so when the disk is full, and goes on with nothing lost when there is room again', async () => {
  const place = newPlace();
  // A limit on the size of files fails a write halfway, as a full disk does, and needs no privileges.
  const lines = await runWriter(place, 'enroll', 1, { shell: 'ulimit -f 400 && exec "$@"' });
  expect(lines.at(-1)).toMatch(/^failed StoreUnavailableError .*gallery\.db.*space/);
  const gallery = await expectAllAcknowledged(place, lines);
  expect((await gallery.enroll('later', image(5000))).alreadyStored).toBe(false);
});
