import { expect, onTestFinished, test, vi } from 'vitest';
import { endDate, moment, timeZone } from '../../gallery/dates.js';

const iso = (schema, given) => new Date(schema.parse(given)).toISOString();

test.each([
  // The clocks go back at midnight, go back to midnight, and skip midnight.
  ['America/Santiago', '2023-04-01', '2023-04-01T03:00:00.000Z', '2023-04-02T03:59:59.999Z'],
  ['Asia/Beirut', '2023-10-28', '2023-10-27T21:00:00.000Z', '2023-10-28T21:59:59.999Z'],
  ['America/Havana', '2023-11-04', '2023-11-04T04:00:00.000Z', '2023-11-05T03:59:59.999Z'],
  ['America/Havana', '2023-11-05', '2023-11-05T04:00:00.000Z', '2023-11-06T04:59:59.999Z'],
  ['America/Santiago', '2023-09-02', '2023-09-02T04:00:00.000Z', '2023-09-03T03:59:59.999Z'],
  ['America/Santiago', '2023-09-03', '2023-09-03T04:00:00.000Z', '2023-09-04T02:59:59.999Z'],
])('in %s, the day %s is whole', (zone, day, first, last) => {
  expect([iso(moment('first', zone), day), iso(endDate(zone), day)]).toEqual([first, last]);
});

test.each(['America/New_York', 'Pacific/Pago_Pago', 'UTC', 'Pacific/Kiritimati'])(
  'in %s, the first and the last end date come back in a form that is accepted',
  (zone) => {
    for (const day of ['1970-01-01', '9999-12-31']) {
      const stored = iso(endDate(zone), day);
      expect(iso(endDate(zone), stored)).toBe(stored);
    }
  },
);

test('a time is in the zone unless it has an offset', () => {
  const forms = ['2030-06-30T18:00', '2030-06-30 18:00:00', '2030-06-30T16:00Z', '2030-06-30T12:00:00.000-04:00'];
  for (const form of forms) expect(iso(endDate('Europe/Berlin'), form)).toBe('2030-06-30T16:00:00.000Z');
});

test('an implausible or unclear end date is refused', () => {
  const years = ['0027-01-01', '20277-01-01', '+020277-01-01T00:00Z', '1927-01-01', new Date('+020277-01-01')];
  for (const given of [...years, '2030', '2030-06', '18:00', '2030-02-30', '2030-06-30T25:00', '01/02/2030', '47664'])
    expect(endDate().safeParse(given).success, String(given)).toBe(false);
});

test('a zone is a name of IANA or an offset, and never an abbreviation that may be misread', () => {
  const noonIn = (zone) => iso(moment('first', timeZone.parse(zone)), '2030-06-30T12:00').slice(11, 16);
  const zones = { 'Europe/London': '11:00', 'Asia/Calcutta': '06:30', Japan: '03:00', UTC: '12:00', '-03:30': '15:30' };
  for (const [zone, time] of Object.entries(zones)) expect(noonIn(zone), zone).toBe(time);
  for (const zone of [
    'BST',
    'bst',
    'IST',
    'CST',
    'AST',
    'PST',
    'CEST',
    'SystemV/EST5',
    'local',
    ' 02:00',
    '+25:00',
    '',
  ])
    expect(timeZone.safeParse(zone).success, zone).toBe(false);
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('TZ', 'BST');
  expect(() => endDate().parse('2030-06-30')).toThrow(/TZ is the abbreviation BST/);
});
