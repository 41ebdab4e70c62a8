import { z } from 'zod';
import { qualityAdvice } from '../../../src/image/quality.js';
import { defineRoute, type Route } from '../route.js';
import { cursor, flag, hand, pageSize, positiveInteger, subjectFields, subjectOf } from '../schemas/inputs.js';
import * as results from '../schemas/results.js';
import type { Service } from '../service.js';

export function subjectRoutes({ gallery }: Service): Route[] {
  return [
    defineRoute({
      operation: 'enroll',
      method: 'post',
      path: '/v1/subjects/{id}/samples',
      summary: 'Enrol a capture, and with the first one the subject',
      roles: ['admin'],
      images: ['image'],
      input: z.strictObject({
        ...subjectFields,
        hand: hand.optional().describe("Without it, the sample joins whichever of the subject's hands it matches."),
        force: flag("Store it even if it is another subject's hand, or disagrees with this one's."),
      }),
      status: 201,
      changedNothing: ({ alreadyStored }) => alreadyStored,
      result: results.enrolment,
      problems: ['conflict'],
      async handle({ caller, input, images, queued }) {
        const subject = subjectOf(input);
        const options = { hand: input.hand, force: input.force, actor: caller.id };
        const enrolment = await queued(() => gallery.enroll(subject, images[0], options));
        return { ...enrolment, advice: qualityAdvice(enrolment.quality) };
      },
    }),
    defineRoute({
      operation: 'listSubjects',
      method: 'get',
      path: '/v1/subjects',
      summary: 'A page of subjects, in the order of their enrolment',
      roles: ['admin'],
      input: z.strictObject({
        search: z.string().optional().describe('Only names that contain this, in any letter case.'),
        after: cursor,
        limit: pageSize,
      }),
      result: results.subjectPage,
      handle: ({ input }) => gallery.list(input),
    }),
    defineRoute({
      operation: 'getSubject',
      method: 'get',
      path: '/v1/subjects/{id}',
      summary: "A subject's hands and samples, without biometric data",
      roles: ['admin'],
      input: z.strictObject(subjectFields),
      result: results.subjectDetails,
      problems: ['not-found'],
      handle: ({ input }) => gallery.subject(subjectOf(input)),
    }),
    defineRoute({
      operation: 'eraseSubject',
      method: 'delete',
      path: '/v1/subjects/{id}',
      summary: 'Erase a subject',
      roles: ['admin'],
      input: z.strictObject(subjectFields),
      status: 204,
      result: z.void(),
      problems: ['not-found'],
      async handle({ caller, input }) {
        await gallery.remove(subjectOf(input), { actor: caller.id });
      },
    }),
    defineRoute({
      operation: 'eraseSample',
      method: 'delete',
      path: '/v1/subjects/{id}/samples/{sampleId}',
      summary: 'Erase one sample, and with the last one the subject',
      roles: ['admin'],
      input: z.strictObject({ ...subjectFields, sampleId: positiveInteger }),
      status: 204,
      result: z.void(),
      problems: ['not-found'],
      async handle({ caller, input }) {
        await gallery.removeSample(subjectOf(input), input.sampleId, { actor: caller.id });
      },
    }),
  ];
}
