import type { Hand } from '../db/names.js';
import { accessRecordsOf } from '../db/tables/access.js';
import type { Presented, Template } from '../src/engine/types.js';
import type { DecisionContext } from './hand-score.js';
import type { Probe } from './inputs.js';
import { DEFAULT_TOP } from './limits.js';
import { type DecisionOptions, explain, type Explanation, readProbe, type Reasoned, reasoned } from './probe.js';
import { recordDecision } from './record-decision.js';
import { type ScoredHand, Search, type SearchOptions } from './search.js';
import { standingInSearch } from './standing.js';
import { type Denial, denialOf, thresholdOf, type Verdict, verdictOf } from './verdict.js';

export interface IdentifyOptions extends DecisionOptions {
  /** The chance that someone who is not enrolled matches anyone in this search. */
  readonly fpir?: number;
  /** How many candidates to return. It has no effect on the decision. */
  readonly top?: number;
}

export interface Candidate {
  readonly subject: string;
  readonly hand: Hand | null;
  readonly score: number;
  readonly fmr: number;
  /** Present if the subject could not match at any score. */
  readonly status?: Denial;
}

export interface SearchResult extends Reasoned {
  /** The one subject who passed the threshold; null if none did, or several, or there is a `reason`. */
  readonly match: string | null;
  /** Several subjects passed, whether they may match or not. */
  readonly ambiguous: boolean;
  /** Best first, each hand once, whether it passed or not. */
  readonly candidates: Candidate[];
  readonly threshold: number;
}

export interface Identification extends SearchResult, Presented {
  /** Of the probe. */
  readonly quality: number;
  /** Of the hand that agreed best, if anyone is enrolled. */
  readonly explanation?: Explanation;
}

/** Searches and decides, and records nothing. */
export async function searchAndDecide(
  context: DecisionContext,
  probe: Template,
  { top = DEFAULT_TOP, ...options }: SearchOptions & Pick<IdentifyOptions, 'top'>,
): Promise<{ result: SearchResult; verdict: Verdict<ScoredHand>; best?: ScoredHand & { subject: string } }> {
  const search = new Search(context, probe, options);
  const found = await search.run();
  const { policy } = found;
  const { lower, sharedPattern } = await standingInSearch(search, found, options.except);
  const hands = found.hands.map(lower);
  const listed = [...hands, ...(await search.furtherHands(top)).map(lower)].sort((a, b) => b.score - a.score);
  const records = await context.vault.decrypting(context.model, () => accessRecordsOf(context.vault, listed));
  const verdict = verdictOf(hands, records, policy);
  const { outcome, passed, reason, threshold } = verdict;
  const nameOf = (hand?: ScoredHand): string | undefined => hand && records.get(hand.pseudonym)?.subject;
  const candidates = listed.flatMap(({ pseudonym, hand, score, fmr }): Candidate[] => {
    const record = records.get(pseudonym);
    const status = record && denialOf(record, policy);
    return record ? [{ subject: record.subject, hand, score, fmr, ...(status && { status }) }] : [];
  });
  const best = [passed, ...hands].find((hand) => nameOf(hand) !== undefined);
  return {
    result: {
      match: outcome === 'match' ? (nameOf(passed) as string) : null,
      ambiguous: outcome === 'ambiguous',
      ...reasoned(sharedPattern ? 'shared-pattern' : reason),
      candidates: candidates.slice(0, top),
      threshold,
    },
    verdict,
    best: best && { ...best, subject: nameOf(best) as string },
  };
}

/** 1:N: whose hand is this? */
export async function identify(
  context: DecisionContext,
  image: Probe,
  options: IdentifyOptions,
): Promise<Identification> {
  const { vault, model } = context;
  const { top, fpir, fmr, groups } = options;
  const { template: probe, frames } = await readProbe(context, image, 'identify', options);
  if (!probe) {
    const threshold = thresholdOf({ fpir, fmr, searched: (await vault.state(model)).hands });
    const reason = 'different-hands';
    await recordDecision(vault, { action: 'identify', outcome: 'no-match', detail: reason }, options);
    return { match: null, ambiguous: false, reason, candidates: [], threshold, quality: 0, frames };
  }

  const { result, verdict, best } = await searchAndDecide(context, probe, { top, fpir, fmr, groups });
  const { outcome, passed, threshold } = verdict;
  const { reason } = result;
  const { pseudonym, hand, sampleId } = passed ?? {};
  const event = { action: 'identify', outcome, pseudonym, hand, sampleId, score: best?.score, detail: reason };
  await recordDecision(vault, { ...event, quality: probe.quality, threshold }, options);
  return {
    ...result,
    quality: probe.quality,
    frames,
    ...(options.explain && best?.compared && { explanation: explain(probe, best.subject, best.compared) }),
  };
}
