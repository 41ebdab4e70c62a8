// Live guidance for a camera. It compares nothing, so it is no attempt and leaves no audit row.
import { z } from 'zod';
import { passingProblem } from '../problems.js';
import { defineRoute, type Route } from '../route.js';
import { roi } from '../schemas/inputs.js';
import * as results from '../schemas/results.js';
import type { Service } from '../service.js';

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

export function guideRoute({ recogniser, queue, limits }: Service): Route {
  const count = perSecond(GUIDES_PER_SECOND);
  return defineRoute({
    operation: 'guide',
    method: 'post',
    path: '/v1/guide',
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
