import { z } from 'zod';
import { UnknownSubjectError } from '../../../db/errors.js';
import { MAX_TOP } from '../../../verify/limits.js';
import { decide } from '../decide.js';
import { route, type Route } from '../route.js';
import { flag, hand, positiveInteger, rate, roi, subjectFields, subjectOf } from '../schemas/inputs.js';
import * as results from '../schemas/results.js';
import { explanationOf } from '../views.js';

const explain = flag('Add the vein graphs and the matched nodes. Not for a terminal key.');
const visit = z.uuid().optional().describe('The same for both tries of one visit, which then count as one.');

const DECISION: Pick<Route, 'roles' | 'images' | 'burst' | 'admit'> = {
  roles: ['admin', 'terminal'],
  images: ['image'],
  burst: true,
  admit: ({ limits }, caller) => limits.check({ key: caller.id }),
};

export const verifyRoute = route.post('/v1/subjects/{id}/verify', {
  operation: 'verify',
  summary: 'Is this a hand of the subject who has that card, or else that name? (1:1)',
  ...DECISION,
  input: z.strictObject({
    ...subjectFields,
    hand: hand.optional().describe("Leave the subject's other hand out."),
    fmr: rate.optional().describe("The false match rate to accept at. A terminal key may only lower the server's."),
    explain,
    roi,
    visit,
  }),
  result: results.verification,
  terminalResult: results.verificationForTerminal,
  problems: ['not-found', 'conflict', 'too-many-attempts', 'too-many-images'],
  async handle(request) {
    const { gallery, settings, limits, caller, input, images } = request;
    const { hand, fmr = settings.fmr } = input;
    const subject = subjectOf(input);
    const decision = await decide(request, { action: 'verify', subject }, async (options, extracted) => {
      try {
        const result = await gallery.verify(subject, images, { ...options, hand, fmr });
        const proven = result.match && fmr <= settings.fmr;
        return { ...result, explanation: await explanationOf(gallery, extracted(), result.explanation, proven) };
      } catch (error) {
        // To a terminal, a name that nobody has is like a hand that does not match: it cannot learn who is enrolled.
        if (caller.role === 'terminal' && error instanceof UnknownSubjectError) return { match: false };
        throw error;
      }
    });
    const isUntold = decision.match || caller.role === 'terminal';
    const lockedUntil = isUntold ? null : await limits.lockedUntil({ subject: await gallery.nameOf(subject) });
    return { ...decision, lockedUntil: lockedUntil ?? undefined };
  },
});

export const identifyRoute = route.post('/v1/identify', {
  operation: 'identify',
  summary: 'Whose hand is this? (1:N)',
  ...DECISION,
  input: z.strictObject({
    fpir: rate
      .optional()
      .describe("The chance that someone who is not enrolled matches. A terminal key may only lower the server's."),
    fmr: rate
      .optional()
      .describe("Never accept above this false match rate. A terminal key may only lower the server's."),
    top: positiveInteger.max(MAX_TOP).optional().describe('How many candidates to return. Not for a terminal key.'),
    explain,
    roi,
    visit,
  }),
  result: results.identification,
  terminalResult: results.identificationForTerminal,
  problems: ['conflict', 'too-many-attempts', 'too-many-images'],
  handle(request) {
    const { gallery, settings, input, images } = request;
    const { fpir = settings.fpir, fmr = settings.fmr, top } = input;
    return decide(request, { action: 'identify' }, async (options, extracted) => {
      const result = await gallery.identify(images, { ...options, fpir, fmr, top });
      const proven = (result.match !== null || result.ambiguous) && fpir <= settings.fpir && fmr <= settings.fmr;
      return { ...result, explanation: await explanationOf(gallery, extracted(), result.explanation, proven) };
    });
  },
});
