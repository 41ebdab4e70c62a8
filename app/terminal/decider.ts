import type { Frame } from '../shared/frames.js';

export type Answer =
  | { readonly is: 'match'; readonly subject: string }
  | { readonly is: 'no-match' }
  | { readonly is: 'unusable'; readonly reason: string; readonly advice: string }
  | { readonly is: 'locked'; readonly what: 'terminal' | 'card'; readonly retryAfter: number };

/** Whoever holds the gallery: a server, or this process. Both calls reject when it cannot decide. */
export interface Decider {
  /** Verifies the name on `card`, or with no card identifies. */
  decide(burst: readonly Frame[], card: string | undefined, signal: AbortSignal): Promise<Answer>;
  checkHealth(signal: AbortSignal): Promise<void>;
}
