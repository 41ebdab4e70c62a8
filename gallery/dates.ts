/** Days and moments as users give them. One with no offset is in `zone`, by default the process's. */
import { DateTime, IANAZone } from 'luxon';
import { z } from 'zod';
import { LAST_END_DATE } from '../db/texts.js';
import { InputError } from '../src/util/errors.js';

const DATE_FORM = 'expected a date such as 2030-12-31, or a time such as 2030-12-31T18:00 or 2030-12-31T18:00:00Z';

/** Luxon alone would also take a bare year, month or time of day, which is more likely a slip. */
const DAY_AND_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/;

export const DAY_MS = 86_400_000;

/** Intl also takes abbreviations of its own, and reads BST as Bangladesh. Of three letters, only these are IANA's. */
const NOT_IANA = /^(?!(UTC|UCT|GMT|CET|EET|MET|WET|EST|MST|HST|PRC|ROC|ROK)$)([a-z]{3}|SystemV\/.*)$/i;

const OFFSET = /^[+-](0\d|1[0-4]):[0-5]\d$/;

const ZONE_FORM = 'expected a time zone such as Europe/Berlin, or an offset such as +02:00';

export const timeZone = z
  .string()
  .refine((zone) => OFFSET.test(zone) || (IANAZone.isValidZone(zone) && !NOT_IANA.test(zone)), ZONE_FORM)
  .transform((zone) => (OFFSET.test(zone) ? `UTC${zone}` : zone));

/** When the clocks go back, a local time occurs twice. This is the first. */
function earliest(iso: string, zone?: string): number {
  const time = DateTime.fromISO(iso, { zone, setZone: true });
  return time.isValid ? Math.min(...time.getPossibleOffsets().map(Number)) : NaN;
}

/** How much of the trail a time stands for, by its length without the offset: a minute, or a second. */
const SPAN_MS: Record<number, number> = { ['14:24'.length]: 60_000, ['14:24:01'.length]: 1000 };

/** With `last`, a time stands for its whole minute or second. With `last-day`, only a bare date is drawn out. */
type Edge = 'first' | 'last' | 'last-day';

function millisecondsOf(given: string | Date, edge: Edge, zone?: string): number {
  if (given instanceof Date) return Number(given);
  const [, day, time, offset = ''] = DAY_AND_TIME.exec(given) ?? [];
  if (day === undefined) return NaN;
  if (!zone && !offset && NOT_IANA.test(process.env.TZ ?? ''))
    throw new InputError(
      `TZ is the abbreviation ${process.env.TZ}, which may be misread. Set it to a zone such as Europe/London.`,
    );
  if (edge === 'first') return earliest(`${day}T${time ?? '00:00'}${offset}`, zone);
  if (time) return earliest(`${day}T${time}${offset}`, zone) + (edge === 'last' ? (SPAN_MS[time.length] ?? 1) - 1 : 0);
  const nextDay = DateTime.fromISO(day, { zone: 'utc' }).plus({ days: 1 });
  return earliest(nextDay.toISODate() ?? '', zone) - 1;
}

export type TimeSchema = z.ZodType<number, string | Date>;

/** In milliseconds since 1970. A bare date stands for the first or the last moment of that day. */
export function moment(edge: Edge, zone?: string): TimeSchema {
  return z
    .union([z.string(), z.date()], DATE_FORM)
    .transform((given) => millisecondsOf(given, edge, zone))
    .pipe(z.number(DATE_FORM));
}

/** A year such as 27 or 20277 is a slip of the keyboard. 9999-12-31 is not: staff systems write it for "no end". */
function plausible(time: TimeSchema): TimeSchema {
  // No zone is further than a day from UTC.
  return time
    .refine((time) => time > -DAY_MS && time < LAST_END_DATE + DAY_MS, 'expected a year from 1970 to 9999')
    .transform((time) => Math.min(time, LAST_END_DATE));
}

export const startDate = (zone?: string): TimeSchema => plausible(moment('first', zone));

export const endDate = (zone?: string): TimeSchema => plausible(moment('last-day', zone));

/** A moment in ISO 8601, as local time with its offset. */
export function localTime(iso: string, zone?: string): string {
  return DateTime.fromISO(iso, { zone }).toISO() ?? iso;
}
