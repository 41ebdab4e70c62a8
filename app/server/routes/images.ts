// Routes that work on the images sent, and neither read nor change the gallery.
import { z } from 'zod';
import type { Recogniser, Template } from '../../../src/engine/types.js';
import { InputError, UnusableCaptureError } from '../../../src/util/errors.js';
import { compareTemplates } from '../../../verify/compare.js';
import { Problem } from '../problems.js';
import { route } from '../route.js';
import { rate, roi } from '../schemas/inputs.js';
import * as results from '../schemas/results.js';
import type { Service } from '../service.js';
import { viewOf } from '../views.js';

/** A refusal says which of the two images it is about. */
async function templateOf(recogniser: Recogniser, image: Uint8Array, part: string, roi?: boolean): Promise<Template> {
  try {
    return (await recogniser.extract(image, { roi })).template;
  } catch (error) {
    if (error instanceof UnusableCaptureError) throw new UnusableCaptureError(error.reason, part);
    throw error instanceof InputError ? new InputError(`${part}: ${error.message}`) : error;
  }
}

export const compareRoute = route.post('/v1/compare', {
  operation: 'compare',
  summary: 'Do two images show one hand?',
  images: ['probe', 'reference'],
  input: z.strictObject({ fmr: rate.optional().describe('The false match rate to accept at.'), roi }),
  result: results.comparison,
  handle: ({ recogniser, settings, input, images, queued }) =>
    queued(async () => {
      const probe = await templateOf(recogniser, images[0], 'probe', input.roi);
      const reference = await templateOf(recogniser, images[1], 'reference', input.roi);
      return compareTemplates(recogniser, probe, reference, { fmr: input.fmr ?? settings.fmr });
    }),
});

export const inspectRoute = route.post('/v1/inspect', {
  operation: 'inspect',
  summary: "A capture's quality and veins, without storing it",
  images: ['image'],
  burst: true,
  input: z.strictObject({ roi }),
  result: results.handView,
  handle: ({ recogniser, input, images, queued }) =>
    queued(async () => viewOf(await recogniser.capture(images, input))),
});

/** Twice what a person can follow, and what the console asks for. */
export const GUIDES_PER_SECOND = 10;

/** Counts in this process alone: it protects this server's cores, and a write per frame would burden the store. */
export function guideCounter(): Service['countGuide'] {
  const counts = new Map<string, number>();
  let second = 0;
  return (keyId) => {
    const now = Math.floor(performance.now() / 1000);
    if (now !== second) counts.clear();
    second = now;
    const count = (counts.get(keyId) ?? 0) + 1;
    counts.set(keyId, count);
    if (count <= GUIDES_PER_SECOND) return;
    const detail = `A key may ask for guidance ${GUIDES_PER_SECOND} times a second.`;
    throw new Problem('too-many-images', detail, { retryAfter: 1 });
  };
}

/** Live guidance for a camera. It compares nothing, so it is no attempt and leaves no audit row. */
export const guideRoute = route.post('/v1/guide', {
  operation: 'guide',
  summary: 'Where the hand is in a live frame, and what the person should change',
  roles: ['admin', 'terminal'],
  images: ['image'],
  input: z.strictObject({ roi }),
  result: results.guidance,
  terminalResult: results.guidanceForTerminal,
  problems: ['too-many-attempts', 'too-many-images'],
  async admit({ countGuide, queue, limits }, caller) {
    countGuide(caller.id);
    queue.refuseIfWaiting();
    // A locked admin key can still enrol, so it keeps its guidance and is told of the lock in the answer.
    if (caller.role === 'terminal') await limits.check({ key: caller.id });
  },
  async handle({ recogniser, limits, caller, input, images, queued }) {
    const guidance = await queued(() => recogniser.guide(images[0], input));
    if (caller.role === 'terminal') return guidance;
    return { ...guidance, lockedUntil: (await limits.lockedUntil({ key: caller.id })) ?? undefined };
  },
});
