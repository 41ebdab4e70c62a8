import type { Hand } from '../db/names.js';
import { recordEvent } from '../db/tables/audit.js';
import { findSubject, recordsOf, type SubjectStatus } from '../db/tables/subjects.js';
import type { Presented } from '../src/engine/types.js';
import { type DecisionContext, searchThreshold } from './hand-score.js';
import type { Probe } from './inputs.js';
import { DEFAULT_TOP } from './limits.js';
import { type DecisionOptions, type DenialReason, explain, type Explanation, readProbe } from './probe.js';
import { type KnownScore, Search } from './search.js';
import { fieldOf } from './stages.js';

export interface IdentifyOptions extends DecisionOptions {
  /** The chance that someone who is not enrolled matches anyone in this search. */
  readonly fpir?: number;
  /** Never accept what a verification at this false match rate would reject. */
  readonly fmr?: number;
  /** How many candidates to return. Each costs a full comparison. */
  readonly top?: number;
  /** For experiments: a subject to search without, and scores that need not be computed again. */
  readonly except?: string;
  readonly knownScore?: KnownScore;
}

export interface Candidate {
  readonly subject: string;
  readonly hand: Hand | null;
  readonly score: number;
  readonly fmr: number;
  /** Present unless the subject is active. */
  readonly status?: Exclude<SubjectStatus, 'active'>;
}

export interface Identification extends Presented {
  /** The one subject who passed the threshold; null if none did, or several, or there is a `reason`. */
  readonly match: string | null;
  /** Several subjects passed, whether active or not. */
  readonly ambiguous: boolean;
  readonly reason?: Exclude<DenialReason, 'not-in-group'>;
  /** Best first, each hand once, whether it passed or not. */
  readonly candidates: Candidate[];
  readonly threshold: number;
  /** Of the probe. */
  readonly quality: number;
  /** Of the first candidate, if there is one. */
  readonly explanation?: Explanation;
}

/** 1:N: whose hand is this? */
export async function identify(
  context: DecisionContext,
  image: Probe,
  options: IdentifyOptions,
): Promise<Identification> {
  const { vault, model } = context;
  const { top = DEFAULT_TOP, fpir, fmr, groups, knownScore, actor } = options;
  const thresholdAmong = (hands: number): number => searchThreshold(hands, fpir, fmr);
  const { template: probe, frames } = await readProbe(context, image, 'identify', options);
  if (!probe) {
    const threshold = thresholdAmong((await fieldOf(context, await vault.state(model), { groups })).hands);
    const reason = 'different-hands';
    await recordEvent(vault, { action: 'identify', outcome: 'no-match', detail: reason, actor });
    return { match: null, ambiguous: false, reason, candidates: [], threshold, quality: 0, frames };
  }

  const except = options.except === undefined ? undefined : await findSubject(vault, vault.store, options.except);
  const search = { threshold: thresholdAmong, least: top, groups, except: except?.pseudonym, knownScore };
  const { hands, threshold } = await new Search(context, probe).run(search);
  const records = await recordsOf(
    vault,
    hands.map(({ pseudonym }) => pseudonym),
  );
  const enrolled = hands.filter(({ pseudonym }) => records.has(pseudonym));
  const candidates = enrolled.flatMap(({ pseudonym, hand, score, fmr }): Candidate[] => {
    const { subject, status } = records.get(pseudonym) ?? {};
    return subject === undefined ? [] : [{ subject, hand, score, fmr, ...(status !== 'active' && { status }) }];
  });

  const passed = new Set(candidates.filter(({ score }) => score >= threshold).map(({ subject }) => subject));
  const ambiguous = passed.size > 1;
  const reason = passed.size === 1 ? candidates[0].status : undefined;
  const match = passed.size === 1 && !reason ? candidates[0].subject : null;
  const best = enrolled.at(0);
  const named = passed.size > 0 ? best : undefined;
  await recordEvent(vault, {
    action: 'identify',
    outcome: ambiguous ? 'ambiguous' : match === null ? 'no-match' : 'match',
    pseudonym: named?.pseudonym,
    hand: named?.hand,
    sampleId: named?.sampleId,
    score: best?.score,
    detail: reason,
    actor,
  });
  return {
    match,
    ambiguous,
    ...(reason && { reason }),
    candidates: candidates.slice(0, top),
    threshold,
    quality: probe.quality,
    frames,
    ...(options.explain && best?.compared && { explanation: explain(probe, best.compared) }),
  };
}
