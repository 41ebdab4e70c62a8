/** What a terminal says of itself in its health check, and what is told of a door in turn. */
import { z } from 'zod';
import { CAPTURE_ADVICE } from '../src/util/errors.js';

const word = z.string().regex(/^[\w-]{1,64}$/, 'expected up to 64 letters, digits, "-" and "_"');

/** Far more than a terminal sends, and too little to fill the store. */
export const REPORT_LIMITS = { faults: 8, detailLength: 500, abandoned: 16 };

export const doorReport = z.strictObject({
  name: word.describe("The terminal's name, which its events give as `door`."),
  faults: z
    .array(z.strictObject({ fault: word, detail: z.string().max(REPORT_LIMITS.detailLength).optional() }))
    .max(REPORT_LIMITS.faults),
  verifies: z.boolean().optional().describe('Whether it takes cards.'),
  abandoned: z
    .array(z.enum(['no-card', ...Object.keys(CAPTURE_ADVICE)]))
    .max(REPORT_LIMITS.abandoned)
    .default([])
    .describe('The advice that each visit ended with, of those since the last report that reached no decision.'),
});

export type DoorReport = z.input<typeof doorReport>;

export const time = z.string().meta({ format: 'date-time' });

const figures = z.object({
  visits: z.int(),
  matched: z.number().nullable().describe('The share of the visits that matched.'),
  score: z.number().nullable().describe('The median score of a match.'),
  quality: z.number().nullable().describe('The median quality of a capture.'),
  advice: z.object({ reason: z.string(), visits: z.int() }).nullable().describe('What most often ended a visit.'),
});

export const door = z.object({
  id: z.string().describe('Its actor in the audit trail: the id of its key, or `terminal:` and its name.'),
  label: z.string().nullable().describe("Its key's label."),
  name: z.string().nullable().describe("The terminal's name, which its events give as `door`."),
  status: z.enum(['online', 'fault', 'offline']),
  lastHeard: time.nullable(),
  faults: z
    .array(z.object({ fault: z.string(), detail: z.string().optional() }))
    .readonly()
    .describe('As of `lastHeard`.'),
  day: figures.describe('Of the last 24 hours.'),
  week: figures.describe('Of the last seven days.'),
});

export type Door = Readonly<z.output<typeof door>>;
