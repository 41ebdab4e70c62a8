/** Days and moments as users give them. One with no offset is in `zone`, by default the process's. */
import { DateTime, IANAZone } from 'luxon';
import { z } from 'zod';
import { LAST_END_DATE } from '../db/texts.js';

const DATE_FORM = 'expected a date such as 2030-12-31, or a time such as 2030-12-31T18:00 or 2030-12-31T18:00:00Z';

/** Luxon alone would also take a bare year, month or time of day, which is more likely a slip. */
const DAY_AND_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?))?$/;

/** No zone is further than this from UTC. */
const DAY_MS = 86_400_000;

export const timeZone = z.string().refine(IANAZone.isValidZone, 'expected a time zone such as Europe/Berlin');

/** When the clocks go back, a local time occurs twice. This is the first. */
function earliest(iso: string, zone?: string): number {
  const time = DateTime.fromISO(iso, { zone, setZone: true });
  return time.isValid ? Math.min(...time.getPossibleOffsets().map(Number)) : NaN;
}

function millisecondsOf(given: string | Date, edge: 'first' | 'last', zone?: string): number {
  if (given instanceof Date) return Number(given);
  const [, day, time] = DAY_AND_TIME.exec(given) ?? [];
  if (day === undefined) return NaN;
  if (time !== undefined || edge === 'first') return earliest(`${day}T${time ?? '00:00'}`, zone);
  const nextDay = DateTime.fromISO(day, { zone: 'utc' }).plus({ days: 1 });
  return earliest(nextDay.toISODate() ?? '', zone) - 1;
}

/** In milliseconds since 1970. A bare date stands for the first or the last moment of that day. */
export function moment(edge: 'first' | 'last', zone?: string): z.ZodType<number, string | Date> {
  return z
    .union([z.string(), z.date()], DATE_FORM)
    .transform((given) => millisecondsOf(given, edge, zone))
    .pipe(z.number(DATE_FORM));
}

/** A year such as 27 or 20277 is a slip of the keyboard. 9999-12-31 is not: staff systems write it for "no end". */
export function endDate(zone?: string): z.ZodType<number, string | Date> {
  return moment('last', zone)
    .refine((time) => time > -DAY_MS && time < LAST_END_DATE + DAY_MS, 'expected a year from 1970 to 9999')
    .transform((time) => Math.min(time, LAST_END_DATE));
}

/** A moment in ISO 8601, as local time with its offset. */
export function localTime(iso: string, zone?: string): string {
  return DateTime.fromISO(iso, { zone }).toISO() ?? iso;
}
