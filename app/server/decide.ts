// What surrounds every verification and identification: the terminal's restrictions and the limits on attempts.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Attempt } from './attempt-limits.js';
import { Problem } from './problems.js';
import type { RouteRequest, Caller } from './route.js';
import type { Service } from './service.js';

/**
 * A terminal is refused no sooner than this after the work began. That is several times what the work takes, whose
 * length would otherwise hint at whether the subject exists and at how near the forgery came.
 */
export const REFUSAL_DELAY_MS = 300;

interface DecisionInput {
  readonly fmr?: number;
  readonly fpir?: number;
  readonly top?: number;
  readonly explain?: boolean;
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

export async function decide<Decision extends { match: boolean | string | null }>(
  service: Service,
  { caller, input, queued }: RouteRequest<DecisionInput>,
  claim: Omit<Attempt, 'actor'>,
  work: () => Promise<Decision>,
): Promise<Decision> {
  restrict(service, caller, input);
  const attempt = { ...claim, actor: caller.id };
  await service.limits.check(attempt);
  const { began, decision } = await queued(async () => ({ began: performance.now(), decision: await work() }));
  const pause = async (): Promise<void> => {
    if (caller.role === 'terminal') await sleep(Math.max(0, began + REFUSAL_DELAY_MS - performance.now()));
  };

  const matched = decision.match !== false && decision.match !== null;
  await service.limits.settle(attempt, matched).catch(async (error) => {
    await pause();
    throw error;
  });
  if (!matched) await pause();
  service.metrics.decisions.inc({ operation: claim.action, outcome: matched ? 'match' : 'no-match' });
  return decision;
}
