/** What a terminal says of itself in its health check. */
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
