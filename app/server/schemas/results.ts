// What answers hold. A field that is not listed here is not sent, whatever the gallery returns.
import { z } from 'zod';
import { STATUSES } from '../../../db/tables/subjects.js';
import { door, time } from '../../../gallery/door-report.js';
import { ROLES } from '../api-keys.js';
import { hand as side } from './inputs.js';

const hand = side.nullable().describe('Null where the side was never stated.');
const quality = z.number().describe('Of the capture, from 0 (barely usable) to 100.');
const advice = z.string().nullable().describe('How to get a better capture; null if this one is good.');
const score = z.number().describe('−10·log10 of `fmr`.');
const fmr = z.number().describe('The estimated chance that another hand agrees this well.');
const threshold = z.number().describe('The least score that matches.');
const next = z.int().nullable().describe('Where the next page starts; null on the last.');
const pseudonym = z.int().describe('The number that stands for the subject in the audit trail.');
const frames = z
  .object({ given: z.int(), used: z.int() })
  .describe('How many images were sent, and how many were fused.');
const standing = z.enum(STATUSES);
const lockedUntil = time.nullable().describe('When the lock after too many failures ends; null if there is none.');
const version = z.string().describe("Of the subject's record. In double quotes, it is the `ETag`, for `If-Match`.");
const twoNumbers = z.tuple([z.number(), z.number()]);

export const problemDetails = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  detail: z.string(),
  reason: z.string().optional().describe('With 409 and 422: the cause, as a fixed word.'),
  advice: z.string().optional().describe('With 422: what the person at the sensor should change.'),
  owner: z.object({ subject: z.string(), hand }).optional().describe('With 409: whose hand this is already.'),
  existing: z.string().optional().describe('With 409: the enrolled name that this one resembles.'),
  objections: z
    .array(z.object({ reason: z.string(), message: z.string() }))
    .optional()
    .describe('With 409: every conflict, of which `reason` is the first.'),
  overridable: z.boolean().optional().describe('With 409: whether `force` gets past them.'),
  locked: z.enum(['subject', 'key', 'unusable']).optional().describe('With 429 for a lock: which limit was reached.'),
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

export const guidance = z.object({
  reason: z.string().nullable().describe('Why the image would be refused; null if it is usable.'),
  advice,
  quality: quality.nullable(),
  hand: z
    .object({ x: z.number(), y: z.number(), radius: z.number() })
    .nullable()
    .describe("The back of the hand, in shares of the image's width (`x`, `radius`) and height (`y`)."),
  measures: z
    .object({
      handWidth: z.number().describe('In pixels.'),
      skinLevel: z.number().describe('From 0 to 255.'),
      clipping: z.number().describe('The share of the skin that is white.'),
      sharpness: z.number().nullable().describe("Of the hand's outline: 1 for a smooth ramp."),
      flicker: z.number().describe("The depth of bands, as a share of the skin's level."),
    })
    .nullable()
    .describe('For aiming the camera. Null with no hand.'),
  lockedUntil: time.optional().describe("Only while this key's decisions are locked. A terminal key gets 429 instead."),
});

export const guidanceForTerminal = guidance
  .omit({ quality: true, measures: true, lockedUntil: true })
  .describe('What a terminal key gets.');

const explanation = z.object({
  probe: handView,
  reference: handView.nullable().describe("The enrolled hand, only if the probe matches at the server's threshold."),
  pairs: z.array(twoNumbers).readonly().describe('Matched nodes, as [probe node, reference node].'),
  rotation: z.number().describe('From the probe to the reference, in radians, clockwise.'),
});

const denial = z.enum([...standing.exclude(['active']).options, 'wrong-clock', 'not-in-group']);

const remedy = z.string().optional().describe('With the reason shared-pattern: what to change at the sensor.');
const reason = z
  .enum(['different-hands', 'shared-pattern', ...denial.options])
  .optional()
  .describe('Why there is no match, where a low score is not the cause.');

export const comparison = z.object({ match: z.boolean(), score, fmr, threshold });

export const verification = comparison.extend({
  subject: z.string().describe('Their name, also where a card was given.'),
  hand,
  quality,
  frames,
  reason,
  advice: remedy,
  lockedUntil: time.optional().describe('Only if this failure has locked the name.'),
  explanation: explanation.optional(),
});

export const identification = z.object({
  match: z.string().nullable().describe('The one subject who passed the threshold; null if none did, or several.'),
  ambiguous: z.boolean().describe('Several subjects passed.'),
  candidates: z
    .array(z.object({ subject: z.string(), hand, score, fmr, status: denial.optional() }))
    .describe('Best first, passed or not.'),
  threshold,
  quality,
  frames,
  reason,
  advice: remedy,
  explanation: explanation.optional(),
});

const framesForTerminal = frames.optional().describe('Only for a burst that matches.');

/** An unknown name gives no reason, so a reason for any other would show who is enrolled. */
export const verificationForTerminal = verification
  .pick({ match: true })
  .extend({
    frames: framesForTerminal,
    subject: z.string().optional().describe("The holder's name, if a card matches."),
  })
  .describe('What a terminal key gets.');
export const identificationForTerminal = identification
  .pick({ match: true })
  .extend({
    frames: framesForTerminal,
    reason: z.enum(['different-hands', 'shared-pattern']).optional(),
    advice: remedy,
  })
  .describe('What a terminal key gets.');

export const enrolment = z.object({
  subject: z.string(),
  hand,
  sampleId: z.int(),
  quality,
  advice,
  samples: z.int().describe('How many samples this hand has.'),
  presentations: z.int().describe('How many of them agree with one another and show a pose of their own.'),
  wellEnrolled: z.boolean().describe('The hand has enough presentations.'),
  samePose: z.boolean().describe('This sample adds none, because the hand lay as in an earlier one.'),
  weak: z.boolean().describe("This sample agrees only weakly with the hand's others."),
  alreadyStored: z.boolean().describe('This very image had been stored before.'),
  version,
});

const subjectSummary = z.object({
  subject: z.string(),
  pseudonym,
  hands: z.array(z.object({ hand, samples: z.int() })).describe('Empty for someone who is still to be enrolled.'),
  details: z.record(z.string(), z.string()),
  groups: z.array(z.string()),
  cards: z.array(z.string()),
  starts: time.nullable().describe('When the subject starts matching.'),
  until: time.nullable().describe('When the subject stops matching.'),
  suspended: z.boolean(),
  status: standing.describe('Only an active subject matches.'),
  version,
  lockedUntil,
  struggle: z
    .object({ matches: z.int(), nearThreshold: z.int(), secondTries: z.int() })
    .optional()
    .describe('With `struggling`: their recent matches, and how many of them were hard.'),
});

export const groupList = z.object({ groups: z.array(z.object({ group: z.string(), subjects: z.int() })) });

export const subjectPage = z.object({ subjects: z.array(subjectSummary), next });

export const subjectDetails = subjectSummary.extend({
  samples: z.array(z.object({ id: z.int(), hand, quality, enrolledAt: time })),
});

export const apiKey = z.object({
  id: z.string(),
  role: z.string(),
  label: z.string().nullable(),
  groups: z.array(z.string()).describe('Only members of these groups match; with none, everyone does.'),
  emptyGroups: z.array(z.string()).describe('Those of its groups that have no member.'),
  createdAt: time,
  revokedAt: time.nullable(),
});

export const keyList = z.object({ keys: z.array(apiKey.extend({ lockedUntil })) });

export const issuedKey = apiKey.extend({ key: z.string().describe('What the client sends. It is shown only once.') });

const auditEntry = z.object({
  id: z.int(),
  at: time,
  action: z.string(),
  outcome: z.string(),
  actor: z.string().nullable().describe('Who asked: for the API, the id of the key.'),
  actorLabel: z.string().nullable().describe("That key's label."),
  actorRevoked: z.boolean().describe('That key has been revoked since.'),
  pseudonym: pseudonym.nullable(),
  subject: z.string().nullable().optional().describe('With `names`; null once the subject is erased.'),
  details: z.record(z.string(), z.string().nullable()).optional().describe('Those that `details` asked for.'),
  hand,
  sampleId: z.int().nullable(),
  score: z.number().nullable(),
  threshold: threshold.nullable(),
  quality: quality.nullable(),
  detail: z.string().nullable(),
  count: z
    .int()
    .describe('More than 1 where repeated unusable captures, or attempts on a locked name, share the entry.'),
  tries: z.int().nullable().describe('2 for a visit that had a second try.'),
});

export const auditPage = z.object({
  entries: z.array(auditEntry),
  next: next.describe('Where the next page starts. Backwards, null on the last; forwards, never null.'),
});

export const actorList = z.object({
  actors: z.array(
    z.object({
      actor: z.string(),
      label: z.string().nullable().describe("The key's label, or the name of a terminal that has no key."),
      revoked: z.boolean(),
      door: z.boolean(),
    }),
  ),
});

export const pruning = z.object({ before: time, removed: z.int() });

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
  fpir: z.number().describe('The chance that someone who is not enrolled matches in one search.'),
  minQuality: z.number().describe('The least quality that enrolment accepts.'),
  wellEnrolledAt: z.int().describe('The number of presentations that make a hand well enrolled.'),
  key: z.object({ id: z.string(), role: z.enum(ROLES), label: z.string().nullable() }),
  clockFault: z
    .object({ now: time, latest: time })
    .nullable()
    .describe("Set while this server's clock is well behind the audit trail's latest entry."),
  demo: z.array(demoCapture).readonly().optional().describe('Only in the demo: its synthetic captures.'),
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
export type ProblemDetails = z.output<typeof problemDetails>;
export type HandView = z.output<typeof handView>;
export type Guidance = z.output<typeof guidance>;
export type Explanation = z.output<typeof explanation>;
export type Comparison = z.output<typeof comparison>;
export type Verification = z.output<typeof verification>;
export type Identification = z.output<typeof identification>;
export type Enrolment = z.output<typeof enrolment>;
export type SubjectPage = z.output<typeof subjectPage>;
export type SubjectDetails = z.output<typeof subjectDetails>;
export type SubjectSummary = z.output<typeof subjectSummary>;
export type GroupList = z.output<typeof groupList>;
export type KeyList = z.output<typeof keyList>;
export type IssuedKey = z.output<typeof issuedKey>;
export type Pruning = z.output<typeof pruning>;
export type ActorList = z.output<typeof actorList>;
export type Actor = ActorList['actors'][number];
export type AuditEntry = z.output<typeof auditEntry>;
export type AuditPage = z.output<typeof auditPage>;
export type DemoCapture = z.output<typeof demoCapture>;
export type Status = z.output<typeof status>;
