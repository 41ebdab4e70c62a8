import { afterEach, expect, it, vi } from 'vitest';
import { Faults } from '../../../app/terminal/faults.js';
import { galleryDecider } from '../../../app/terminal/gallery-decider.js';
import { HealthCheck } from '../../../app/terminal/health-check.js';
import { fill, open, sqlitePlaces } from '../../support/gallery.js';

const newPlace = sqlitePlaces();
afterEach(() => vi.restoreAllMocks());

it("carries a door's faults and abandoned visits to the gallery, and a wrong clock back", async () => {
  const gallery = await open(newPlace());
  await fill(gallery, [1]);
  const events = [];
  const faults = new Faults(({ event }) => events.push(event));
  const decider = galleryDecider(gallery, 'terminal:lab', []);
  const health = new HealthCheck(decider, { name: 'lab', verifies: true }, faults, new AbortController().signal);
  faults.begin('camera-lost', 'x'.repeat(5000));
  faults.beginOutage(new Error('Busy.'));
  health.noteAbandoned('no-card');
  for (let count = 0; count < 2; count++) await health.check();
  expect(await gallery.doors.list()).toMatchObject([
    { faults: [{ fault: 'camera-lost' }], day: { visits: 1, matched: 0, advice: { reason: 'no-card' } } },
  ]);

  faults.end('camera-recovered');
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() - 30 * 86_400_000);
  await health.check();
  expect([events.at(-1), faults.isOutOfService]).toEqual(['wrong-clock', false]);
  clock.mockRestore();
  await health.check();
  expect(events.at(-1)).toBe('clock-recovered');
});
