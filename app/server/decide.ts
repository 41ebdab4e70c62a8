// What surrounds every verification and identification: the terminal's restrictions and the limits on attempts.
import { setTimeout as sleep } from 'node:timers/promises';
import { UnknownSubjectError } from '../../db/errors.js';
import type { Presented } from '../../src/engine/types.js';
import { InputError, UnusableCaptureError } from '../../src/util/errors.js';
import type { Attempt } from './attempt-limits.js';
import { Problem } from './problems.js';
import type { RouteRequest, Caller } from './route.js';
import type { Service } from './service.js';

/**
 * A terminal is refused no sooner than this after the matching began. That is several times what the matching takes,
 * whose length would otherwise hint at whether the subject exists, at how many samples they have, and at how near the
 * forgery came. Extraction is left out, since the sender can make that as long as they like.
 */
export const REFUSAL_DELAY_MS = 300;

interface DecisionInput {
  readonly fmr?: number;
  readonly fpir?: number;
  readonly top?: number;
  readonly explain?: boolean;
  readonly roi?: boolean;
}

interface Decision extends Partial<Presented> {
  readonly match: boolean | string | null;
  readonly reason?: string;
}

/** All that a terminal learns. Anything more would tell who is enrolled, or help to improve a forgery. */
type Verdict<Match> = Partial<Presented> & { readonly match: Match; readonly reason?: 'different-hands' };

/** The options that the gallery's two decisions share. */
interface Shared {
  readonly actor: string;
  readonly groups: string[];
  readonly roi?: boolean;
  readonly explain?: boolean;
  onExtracted(): void;
}

function restrict({ settings }: Service, caller: Caller, input: DecisionInput): void {
  if (caller.role !== 'terminal') return;
  for (const rate of ['fmr', 'fpir'] as const) {
    if ((input[rate] ?? 0) <= settings[rate]) continue;
    throw new Problem('forbidden', `A terminal key cannot loosen the threshold: ${rate} is at most ${settings[rate]}.`);
  }
  if (input.explain || input.top !== undefined) {
    throw new Problem('forbidden', 'A terminal key gets the decision alone, so it cannot use "explain" or "top".');
  }
}

function verdictOf<Match extends Decision['match']>({
  match,
  frames,
  reason,
}: Decision & { match: Match }): Verdict<Match> {
  // A name that nobody has yields no count of frames, so no refusal may have one.
  return {
    match,
    frames: match && frames?.given !== 1 ? frames : undefined,
    reason: reason === 'different-hands' ? reason : undefined,
  };
}

function isBadImage(error: unknown): boolean {
  return (
    error instanceof UnusableCaptureError || (error instanceof InputError && !(error instanceof UnknownSubjectError))
  );
}

export async function decide<Result extends Decision>(
  service: Service,
  { caller, input, queued }: RouteRequest<DecisionInput>,
  claim: Omit<Attempt, 'actor'>,
  work: (options: Shared) => Promise<Result>,
): Promise<Result | Verdict<Result['match']>> {
  const { limits, metrics } = service;
  restrict(service, caller, input);
  const attempt = { ...claim, actor: caller.id };
  if (claim.subject !== undefined) await limits.check({ subject: claim.subject });

  let began = performance.now();
  const onExtracted = (): void => void (began = performance.now());
  const options = { actor: caller.id, groups: caller.groups, roi: input.roi, explain: input.explain, onExtracted };
  const decision = await queued(() => work(options)).catch(async (error) => {
    if (isBadImage(error)) await limits.countUnusable(attempt);
    throw error;
  });
  const pause = async (): Promise<void> => {
    if (caller.role === 'terminal') await sleep(Math.max(0, began + REFUSAL_DELAY_MS - performance.now()));
  };

  const matched = decision.match !== false && decision.match !== null;
  await limits.settle(attempt, matched).catch(async (error) => {
    await pause();
    throw error;
  });
  if (!matched) await pause();
  metrics.decisions.inc({ operation: claim.action, outcome: matched ? 'match' : 'no-match' });
  return caller.role === 'terminal' ? verdictOf(decision) : decision;
}
