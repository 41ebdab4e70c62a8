// Routes that work on the images sent, and neither read nor change the gallery.
import { z } from 'zod';
import type { Recogniser, Template } from '../../../src/engine/types.js';
import { InputError, UnusableCaptureError } from '../../../src/util/errors.js';
import { compareTemplates } from '../../../verify/compare.js';
import { passingProblem } from '../problems.js';
import { route, type Route } from '../route.js';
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

export function compareRoute({ recogniser, settings }: Service): Route {
  return route.post('/v1/compare', {
    operation: 'compare',
    summary: 'Do two images show one hand?',
    images: ['probe', 'reference'],
    input: z.strictObject({ fmr: rate.optional().describe('The false match rate to accept at.'), roi }),
    result: results.comparison,
    handle: ({ input, images, queued }) =>
      queued(async () => {
        const probe = await templateOf(recogniser, images[0], 'probe', input.roi);
        const reference = await templateOf(recogniser, images[1], 'reference', input.roi);
        return compareTemplates(recogniser, probe, reference, { fmr: input.fmr ?? settings.fmr });
      }),
  });
}

export function inspectRoute({ recogniser }: Service): Route {
  return route.post('/v1/inspect', {
    operation: 'inspect',
    summary: "A capture's quality and veins, without storing it",
    images: ['image'],
    burst: true,
    input: z.strictObject({ roi }),
    result: results.handView,
    handle: ({ input, images, queued }) => queued(async () => viewOf(await recogniser.capture(images, input))),
  });
}

/** Twice what a person can follow, and what the console asks for. */
export const GUIDES_PER_SECOND = 10;

/** Counts in this process alone: it protects this server's cores, and a write per frame would burden the store. */
function perSecond(most: number): (keyId: string) => void {
  const counts = new Map<string, number>();
  let second = 0;
  return (keyId) => {
    const now = Math.floor(performance.now() / 1000);
    if (now !== second) counts.clear();
    second = now;
    const count = (counts.get(keyId) ?? 0) + 1;
    counts.set(keyId, count);
    if (count > most) throw passingProblem('too-many-images', `A key may ask for guidance ${most} times a second.`, 1);
  };
}

/** Live guidance for a camera. It compares nothing, so it is no attempt and leaves no audit row. */
export function guideRoute({ recogniser, queue, limits }: Service): Route {
  const count = perSecond(GUIDES_PER_SECOND);
  return route.post('/v1/guide', {
    operation: 'guide',
    summary: 'Where the hand is in a live frame, and what the person should change',
    roles: ['admin', 'terminal'],
    images: ['image'],
    input: z.strictObject({ roi }),
    result: results.guidance,
    terminalResult: results.guidanceForTerminal,
    problems: ['too-many-attempts', 'too-many-images'],
    async admit(caller) {
      count(caller.id);
      queue.refuseIfWaiting();
      // A locked admin key can still enrol, so it keeps its guidance and is told of the lock in the answer.
      if (caller.role === 'terminal') await limits.check({ key: caller.id });
    },
    async handle({ caller, input, images, queued }) {
      const guidance = await queued(() => recogniser.guide(images[0], input));
      if (caller.role === 'terminal') return guidance;
      return { ...guidance, lockedUntil: (await limits.lockedUntil({ key: caller.id })) ?? undefined };
    },
  });
}
