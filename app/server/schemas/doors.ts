// What the answers about doors hold.
import { z } from 'zod';

const time = z.string().meta({ format: 'date-time' });

const figures = z.object({
  visits: z.int(),
  matched: z.number().nullable().describe('The share of the visits that matched.'),
  score: z.number().nullable().describe('The median score of a match.'),
  quality: z.number().nullable().describe('The median quality of a capture.'),
  advice: z.object({ reason: z.string(), visits: z.int() }).nullable().describe('What most often ended a visit.'),
});

const door = z.object({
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

export const doorList = z.object({ doors: z.array(door) });

export const orders = z.object({
  loan: z.string().nullable().describe('A loan of the camera, to send frames to.'),
  wrongClock: z.string().optional().describe("Only while the server's clock is well behind the audit trail."),
});

export const loan = z.object({ loan: z.string(), endsAt: time.describe('At the latest.') });

export const geometry = z.object({
  recognised: z.boolean().describe('An enrolled hand was found. If not, the rest says nothing.'),
  mirrored: z.boolean(),
  stretch: z.number().describe('About how many times too wide the picture is for its height.'),
});

export type DoorList = z.output<typeof doorList>;
export type Loan = z.output<typeof loan>;
