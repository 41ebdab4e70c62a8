import { z } from 'zod';
import type { SubjectDetails } from '../../../db/tables/subject-list.js';
import { listItems } from '../../../db/texts.js';
import type { SubjectChanges } from '../../../enroll/record.js';
import { endDate, startDate } from '../../../gallery/dates.js';
import { qualityAdvice } from '../../../src/image/quality.js';
import { type AttemptLimits, liftLock } from '../attempt-limits.js';
import { route } from '../route.js';
import {
  cursor,
  flag,
  hand,
  moment,
  pageSize,
  positiveInteger,
  roi,
  subjectFields,
  subjectOf,
  timeOf,
  timeZone,
} from '../schemas/inputs.js';
import * as results from '../schemas/results.js';

const starts = moment('The subject matches from this time on, or from the beginning of this day.');
const until = moment('The subject matches up to this time, or to the end of this day.');

const record = z
  .strictObject({
    details: z
      .record(z.string(), z.string().nullable())
      .describe('Merged with those that are there; null deletes one.'),
    groups: z.array(z.string()).describe("Replaces the subject's groups."),
    cards: z.array(z.string()).describe("Replaces the subject's card numbers."),
    starts: starts.nullable(),
    until: until.nullable(),
    suspended: z.boolean(),
    force: z.boolean().describe('Take a name that looks like an enrolled one.'),
  })
  .partial();

type Dates<Time> = Pick<SubjectChanges<Time>, 'starts' | 'until'>;

const datesOf = ({ starts, until }: Dates<string>, zone?: string): Dates<string | Date> => ({
  starts: starts && timeOf('starts', startDate(zone), starts),
  until: until && timeOf('until', endDate(zone), until),
});

const changes = record
  .extend({ name: z.string().optional().describe('A new name. It comes alone, or with `force`.') })
  // Each of the two is one transaction, so that a refusal leaves nothing half done.
  .refine(
    ({ name, force, ...record }) => (name === undefined ? force === undefined : Object.keys(record).length === 0),
    'Send either "name", with "force" if need be, or the other fields.',
  );

async function withLock(limits: AttemptLimits, details: SubjectDetails): Promise<results.SubjectDetails> {
  return (await limits.withLocks([details]))[0];
}

export const subjectRoutes = [
  route.post('/v1/subjects/{id}/samples', {
    operation: 'enroll',
    summary: 'Enrol a capture, and with the first one the subject',
    images: ['image'],
    burst: true,
    input: z.strictObject({
      ...subjectFields,
      hand: hand.optional().describe("Without it, the sample joins whichever of the subject's hands it matches."),
      force: flag(
        "Store it even if it is another subject's hand, disagrees with this one's, or has a look-alike name.",
      ),
      secondHand: flag('The capture shows the other hand of the subject who is enrolled under this name.'),
      groups: z.string().optional().describe('Groups to add the subject to, separated by commas.'),
      cards: z.string().transform(listItems).optional().describe('Cards to give the subject, separated by commas.'),
      starts: starts.optional(),
      until: until.optional(),
      timeZone,
      minQuality: z
        .string()
        .trim()
        .min(1)
        .pipe(z.coerce.number<string>().min(0).max(100))
        .meta({ type: 'number' })
        .optional()
        .describe("The least quality to accept, from 0 to 100, in place of the server's."),
      roi,
    }),
    conditional: true,
    versioned: true,
    status: 201,
    changedNothing: ({ alreadyStored }) => alreadyStored,
    result: results.enrolment,
    problems: ['conflict'],
    async handle({ gallery, settings, caller, input, images, ifVersion, queued }) {
      const subject = subjectOf(input);
      const { hand, force, secondHand, roi, cards, minQuality = settings.minQuality } = input;
      const groups = input.groups === undefined ? undefined : [input.groups];
      const access = { groups, cards, ...datesOf(input, input.timeZone) };
      const options = { hand, force, secondHand, roi, minQuality, ...access, ifVersion, actor: caller.id };
      const enrolment = await queued(() => gallery.enroll(subject, images, options));
      return { ...enrolment, advice: qualityAdvice(enrolment.quality) };
    },
  }),
  route.get('/v1/subjects', {
    operation: 'listSubjects',
    summary: 'A page of subjects, in the order in which they were added',
    input: z.strictObject({
      search: z
        .string()
        .optional()
        .describe(
          'Only the holder of this card, and those with these words in name or details, whatever the order, accents, case and punctuation.',
        ),
      group: z.string().optional().describe('Only members of this group.'),
      unenrolled: flag('Only those who have no hand yet.'),
      struggling: flag('Only those whose recent matches were often near the threshold, or took a second try.'),
      after: cursor,
      limit: pageSize,
    }),
    result: results.subjectPage,
    async handle({ gallery, limits, input }) {
      const { subjects, next } = await gallery.list(input);
      return { subjects: await limits.withLocks(subjects), next };
    },
  }),
  route.post('/v1/subjects', {
    operation: 'createSubject',
    summary: 'Add someone who has no hand yet',
    input: z.strictObject({ timeZone }),
    versioned: true,
    body: record.extend({ name: z.string() }),
    status: 201,
    result: results.subjectDetails,
    problems: ['conflict'],
    async handle({ gallery, limits, caller: { id: actor }, input, body: { name, force, ...given } }) {
      const record = { ...given, ...datesOf(given, input.timeZone) };
      return withLock(limits, await gallery.create(name, record, { force, actor }));
    },
  }),
  route.get('/v1/subjects/{id}', {
    operation: 'getSubject',
    summary: "A subject's record, hands and samples, without biometric data",
    input: z.strictObject(subjectFields),
    versioned: true,
    result: results.subjectDetails,
    handle: async ({ gallery, limits, input }) => withLock(limits, await gallery.subject(subjectOf(input))),
  }),
  route.patch('/v1/subjects/{id}', {
    operation: 'updateSubject',
    summary: 'Rename a subject, or change their details, groups, cards, dates or suspension',
    input: z.strictObject({ ...subjectFields, timeZone }),
    conditional: true,
    versioned: true,
    body: changes,
    result: results.subjectDetails,
    problems: ['not-found', 'conflict'],
    async handle({ gallery, limits, caller: { id: actor }, input, ifVersion, body: { name, force, ...record } }) {
      const subject = subjectOf(input);
      const changed = await (name === undefined
        ? gallery.update(subject, { ...record, ...datesOf(record, input.timeZone) }, { actor, ifVersion })
        : gallery.rename(subject, name, { force, actor, ifVersion }));
      return withLock(limits, changed);
    },
  }),
  route.delete('/v1/subjects/{id}/lock', {
    operation: 'unlockSubject',
    summary: 'Forget the failed verifications of a name',
    input: z.strictObject(subjectFields),
    problems: [],
    handle: ({ gallery, caller, input }) => liftLock(gallery, { subject: subjectOf(input) }, caller.id),
  }),
  route.get('/v1/groups', {
    operation: 'listGroups',
    summary: 'The groups that have members',
    result: results.groupList,
    handle: async ({ gallery }) => ({ groups: await gallery.groups() }),
  }),
  route.delete('/v1/subjects/{id}', {
    operation: 'eraseSubject',
    summary: 'Erase a subject',
    input: z.strictObject(subjectFields),
    conditional: true,
    handle: ({ gallery, caller, input, ifVersion }) =>
      gallery.remove(subjectOf(input), { actor: caller.id, ifVersion }),
  }),
  route.delete('/v1/subjects/{id}/samples/{sampleId}', {
    operation: 'eraseSample',
    summary: 'Erase one sample, and with the last one the subject',
    input: z.strictObject({ ...subjectFields, sampleId: positiveInteger }),
    conditional: true,
    handle: ({ gallery, caller, input, ifVersion }) =>
      gallery.removeSample(subjectOf(input), input.sampleId, { actor: caller.id, ifVersion }),
  }),
];
