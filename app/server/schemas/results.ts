// What answers hold. A field that is not listed here is not sent, whatever the gallery returns.
import { z } from 'zod';
import { ROLES } from '../roles.js';
import { hand as side } from './inputs.js';

const hand = side.nullable().describe('Null where the side was never stated.');
const quality = z.number().describe('Of the capture, from 0 (barely usable) to 100.');
const advice = z.string().nullable().describe('How to get a better capture; null if this one is good.');
const score = z.number().describe('−10·log10 of `fmr`.');
const fmr = z.number().describe('The estimated chance that another hand agrees this well.');
const threshold = z.number().describe('The least score that matches.');
const time = z.string().meta({ format: 'date-time' });
const next = z.int().nullable().describe('Where the next page starts; null on the last.');
const pseudonym = z.int().describe('The number that stands for the subject in the audit trail.');
const twoNumbers = z.tuple([z.number(), z.number()]);

export const problemDetails = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  detail: z.string(),
  reason: z.string().optional().describe('With 409 and 422: the cause, as a fixed word.'),
  advice: z.string().optional().describe('With 422: what the person at the sensor should change.'),
  owner: z.object({ subject: z.string(), hand }).optional().describe('With 409: whose hand this is already.'),
  retryAfter: z.int().optional().describe('With 429 and 503: seconds to wait.'),
});

export const handView = z.object({
  quality,
  advice,
  picture: z.string().describe('A PNG of the hand, as a data URL.'),
  size: z.int().describe("The picture's width and height."),
  nodes: z.array(twoNumbers).describe('x and y in the picture.'),
  edges: z.array(twoNumbers).describe('Pairs of node numbers.'),
});

const explanation = z.object({
  probe: handView,
  reference: handView.nullable().describe("The enrolled hand, only if the probe matches at the server's threshold."),
  pairs: z.array(twoNumbers).readonly().describe('Matched nodes, as [probe node, reference node].'),
  rotation: z.number().describe('From the probe to the reference, in radians, clockwise.'),
});

export const comparison = z.object({ match: z.boolean(), score, fmr, threshold });

export const verification = comparison.extend({
  subject: z.string(),
  hand,
  quality,
  explanation: explanation.optional(),
});

export const identification = z.object({
  match: z.string().nullable().describe('The one subject who passed the threshold; null if none did, or several.'),
  ambiguous: z.boolean().describe('Several subjects passed.'),
  candidates: z.array(z.object({ subject: z.string(), hand, score, fmr })).describe('Best first, passed or not.'),
  threshold,
  quality,
  explanation: explanation.optional(),
});

export const verificationForTerminal = verification.pick({ match: true }).describe('What a terminal key gets.');
export const identificationForTerminal = identification.pick({ match: true }).describe('What a terminal key gets.');

export const enrolment = z.object({
  subject: z.string(),
  hand,
  sampleId: z.int(),
  quality,
  advice,
  alreadyStored: z.boolean().describe('This very image had been stored before.'),
});

const subjectSummary = z.object({
  subject: z.string(),
  pseudonym,
  hands: z.array(z.object({ hand, samples: z.int() })),
});

export const subjectPage = z.object({ subjects: z.array(subjectSummary), next });

export const subjectDetails = subjectSummary.extend({
  samples: z.array(z.object({ id: z.int(), hand, quality, enrolledAt: time })),
});

const auditEntry = z.object({
  id: z.int(),
  at: time,
  action: z.string(),
  outcome: z.string(),
  actor: z.string().nullable().describe('Who asked: for the API, the id of the key.'),
  pseudonym: pseudonym.nullable(),
  subject: z.string().nullable().optional().describe('With `names`; null once the subject is erased.'),
  hand,
  sampleId: z.int().nullable(),
  score: z.number().nullable(),
  detail: z.string().nullable(),
});

export const auditPage = z.object({ entries: z.array(auditEntry), next });

const demoCapture = z.object({
  id: z.string(),
  label: z.string(),
  subject: z.string().describe('A name to try it with.'),
});

export const status = z.object({
  version: z.string(),
  model: z.object({ name: z.string(), id: z.string(), measuredUpTo: z.number() }),
  subjects: z.int(),
  hands: z.int(),
  samples: z.int(),
  fmr: z.number().describe('The false match rate that verification accepts at.'),
  fpir: z.number().describe('The chance that a stranger matches anyone in one search.'),
  key: z.object({ id: z.string(), role: z.enum(ROLES), label: z.string().nullable() }),
  demo: z.array(demoCapture).readonly().optional().describe('Only in the demo: its synthetic captures.'),
});

export type ProblemDetails = z.output<typeof problemDetails>;
export type HandView = z.output<typeof handView>;
export type Explanation = z.output<typeof explanation>;
export type Verification = z.output<typeof verification>;
export type Identification = z.output<typeof identification>;
export type Enrolment = z.output<typeof enrolment>;
export type SubjectPage = z.output<typeof subjectPage>;
export type SubjectDetails = z.output<typeof subjectDetails>;
export type AuditEntry = z.output<typeof auditEntry>;
export type AuditPage = z.output<typeof auditPage>;
export type DemoCapture = z.output<typeof demoCapture>;
export type Status = z.output<typeof status>;
