// What surrounds every verification and identification: the terminal's restrictions and the limits on attempts.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Presented } from '../../src/engine/types.js';
import type { IdentifyOptions } from '../../verify/identify.js';
import type { DecisionOptions, Extracted } from '../../verify/probe.js';
import { type Attempt, isMatch, LockedError } from './attempt-limits.js';
import { Problem } from './problems.js';
import type { RouteRequest } from './route.js';

/**
 * A terminal is refused no sooner than this after the matching began. That is several times what the matching takes,
 * whose length would otherwise hint at whether the subject exists, at how many samples they have, and at how near the
 * forgery came. Extraction is left out, since the sender can make that as long as they like.
 */
export const REFUSAL_DELAY_MS = 300;

type DecisionInput = Pick<IdentifyOptions, 'fmr' | 'fpir' | 'top' | 'explain' | 'roi' | 'visit'>;

interface Decision extends Partial<Presented> {
  readonly match: boolean | string | null;
  readonly reason?: string;
  readonly subject?: string;
  readonly advice?: string;
}

/** All that a terminal learns. Anything more would tell who is enrolled, or help to improve a forgery. */
type TerminalAnswer<Match> = Pick<Decision, 'frames' | 'subject' | 'advice'> & {
  readonly match: Match;
  readonly reason?: 'different-hands' | 'shared-pattern';
};

function restrict({ settings, caller, input }: RouteRequest<DecisionInput>): void {
  if (caller.role !== 'terminal') return;
  for (const rate of ['fmr', 'fpir'] as const) {
    if ((input[rate] ?? 0) <= settings[rate]) continue;
    throw new Problem('forbidden', `A terminal key cannot loosen the threshold: ${rate} is at most ${settings[rate]}.`);
  }
  if (input.explain || input.top !== undefined) {
    throw new Problem('forbidden', 'A terminal key gets the decision alone, so it cannot use "explain" or "top".');
  }
}

function terminalAnswer<Match extends Decision['match']>(
  { match, frames, reason, advice, subject }: Decision & { match: Match },
  claimed?: string,
): TerminalAnswer<Match> {
  // An unknown name gives no count of frames. If other refusals had one, it would show who is enrolled.
  return {
    match,
    subject: match && subject !== claimed ? subject : undefined,
    frames: match && frames?.given !== 1 ? frames : undefined,
    reason: reason === 'different-hands' || reason === 'shared-pattern' ? reason : undefined,
    advice,
  };
}

/** `work` gets the options for the gallery, and a function that gives the extraction once the gallery has made it. */
export async function decide<Result extends Decision>(
  request: RouteRequest<DecisionInput>,
  claim: Omit<Attempt, 'actor'>,
  work: (options: DecisionOptions, extracted: () => Extracted | undefined) => Promise<Result>,
): Promise<Result | TerminalAnswer<Result['match']>> {
  const { limits, loans, metrics, caller, input, queued, signal } = request;
  restrict(request);
  loans.refuseIfLent(caller.id);

  let matchingBegan = -Infinity;
  let extracted: Extracted | undefined;
  const onExtracted = (extraction?: Extracted): void => {
    matchingBegan = performance.now();
    extracted = extraction;
  };
  const delayRefusal = async (): Promise<void> => {
    if (caller.role === 'terminal') await sleep(Math.max(0, matchingBegan + REFUSAL_DELAY_MS - performance.now()));
  };
  const options = { groups: caller.groups, roi: input.roi, explain: input.explain, onExtracted, signal };
  const decision = await limits
    .decide({ ...claim, actor: caller.id, visit: input.visit }, (guard) => {
      const approve = async (): Promise<void> => guard.approve?.().then(() => loans.refuseIfLent(caller.id));
      return queued(() => work({ ...options, ...guard, approve }, () => extracted));
    })
    .catch(async (error: unknown) => {
      if (error instanceof LockedError) await delayRefusal();
      throw error;
    });

  const matched = isMatch(decision);
  if (!matched) await delayRefusal();
  metrics.countDecision(caller, claim.action, matched);
  return caller.role === 'terminal' ? terminalAnswer(decision, claim.subject) : decision;
}
