// Decisions from a gallery that this process opens itself, under the same limits on attempts as a server's.
import { UnknownSubjectError } from '../../db/errors.js';
import type { Gallery } from '../../gallery/gallery.js';
import { UnusableCaptureError } from '../../src/util/errors.js';
import { AttemptLimits, LockedError } from '../server/attempt-limits.js';
import { DEFAULT_SETTINGS } from '../server/settings.js';
import type { Frame } from '../shared/frames.js';
import { type Answer, answerFor, type Claim, type Decider } from './decider.js';

function answerOf(error: unknown): Answer {
  if (error instanceof UnknownSubjectError) return { is: 'no-match' };
  if (error instanceof UnusableCaptureError) return { is: 'unusable', reason: error.reason, advice: error.advice };
  if (!(error instanceof LockedError)) throw error;
  return { is: 'locked', what: error.of === 'subject' ? 'card' : 'terminal', retryAfter: error.retryAfter };
}

/** `actor` stands for this door in the audit trail and in the count of failures, as a key's id does on a server. */
export function galleryDecider(gallery: Gallery, actor: string, groups: string[]): Decider {
  const limits = new AttemptLimits(gallery, DEFAULT_SETTINGS);

  async function answerTo(burst: readonly Frame[], { card, visit }: Claim, signal: AbortSignal): Promise<Answer> {
    const options = { groups, signal };
    if (card === undefined) {
      const attempt = { action: 'identify', actor, visit } as const;
      const found = await limits.decide(attempt, (guard) => gallery.identify(burst, { ...guard, ...options }));
      return answerFor(found.match, found.reason);
    }
    const attempt = { action: 'verify', actor, visit, subject: card } as const;
    const found = await limits.decide(attempt, (guard) => gallery.verify(card, burst, { ...guard, ...options }));
    return answerFor(found.match && found.subject, found.reason);
  }

  return {
    decide: (burst, claim, signal) => answerTo(burst, claim, signal).catch(answerOf),
    async checkHealth(report) {
      await gallery.health();
      await gallery.doors.report(actor, report);
      return { wrongClock: (await gallery.clockFault())?.message };
    },
  };
}
