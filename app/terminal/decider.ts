import type { DoorReport } from '../../gallery/door-report.js';
import { InputError } from '../../src/util/errors.js';
import type { Frame } from '../shared/frames.js';

export type Answer =
  | { readonly is: 'match'; readonly subject: string }
  | { readonly is: 'no-match' | 'lent'; readonly sharedPattern?: boolean }
  | { readonly is: 'unusable'; readonly reason: string; readonly advice: string }
  | { readonly is: 'locked'; readonly what: 'terminal' | 'card'; readonly retryAfter: number };

export const answerFor = (subject: string | null | false, reason?: string): Answer =>
  subject ? { is: 'match', subject } : { is: 'no-match', ...(reason === 'shared-pattern' && { sharedPattern: true }) };

export interface Claim {
  /** With no card, the hand is searched for. */
  readonly card?: string;
  /** The same for both tries of a visit. */
  readonly visit: string;
}

export interface Orders {
  /** What is wrong with the clock that decisions go by, if anything is. */
  readonly wrongClock?: string;
  /** While the camera is on loan: sends a frame to its borrower, and rejects once the loan is over. */
  readonly lend?: (frame: Frame, signal: AbortSignal) => Promise<void>;
}

/** The server answers, and will not serve this key. */
export class KeyRefusedError extends InputError {}

/** Whoever holds the gallery: a server, or this process. Both calls reject when it cannot decide. */
export interface Decider {
  decide(burst: readonly Frame[], claim: Claim, signal: AbortSignal): Promise<Answer>;
  checkHealth(report: DoorReport, signal: AbortSignal): Promise<Orders>;
}
