import { recordEvent } from '../db/tables/audit.js';
import type { Hand } from '../db/names.js';
import { namesOf } from '../db/tables/subjects.js';
import { InputError } from '../src/util/errors.js';
import { DEFAULT_FPIR } from '../src/match/score.js';
import { type DecisionContext, thresholdFor } from './hand-score.js';
import { DEFAULT_TOP, MAX_TOP, SHORTLIST_HANDS } from './limits.js';
import { type DecisionOptions, explain, type Explanation, type Probe, templateOf } from './probe.js';
import { search } from './search.js';

export interface IdentifyOptions extends DecisionOptions {
  /** The chance that a stranger matches anyone in this search. */
  readonly fpir?: number;
  /** How many candidates to return. More than `SHORTLIST_HANDS` also lengthens the shortlist. */
  readonly top?: number;
}

export interface Candidate {
  readonly subject: string;
  readonly hand: Hand | null;
  readonly score: number;
  readonly fmr: number;
}

export interface Identification {
  /** The one subject who passed the threshold; null if none did, or several. */
  readonly match: string | null;
  /** Several subjects passed. */
  readonly ambiguous: boolean;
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
  matcher: DecisionContext,
  image: Probe,
  options: IdentifyOptions = {},
): Promise<Identification> {
  const { vault, recogniser } = matcher;
  const { top = DEFAULT_TOP, fpir = DEFAULT_FPIR } = options;
  if (!Number.isInteger(top) || top < 1 || top > MAX_TOP) {
    throw new InputError(`The number of candidates must be a whole number from 1 to ${MAX_TOP}.`);
  }
  const attempt = { action: 'identify', actor: options.actor };
  const probe = await templateOf(matcher, image, attempt);

  const scored = await search(matcher, probe, Math.max(top, SHORTLIST_HANDS));
  // Read after the search: the threshold then counts every hand that it saw, and a search that a rekey or reindex
  // overtook fails, where it would have found nobody.
  const threshold = thresholdFor(fpir, (await vault.state(recogniser.model)).hands);
  const names = await namesOf(
    vault,
    scored.map(({ reference }) => reference.subjectId),
  );
  const ranked = scored.filter(({ reference }) => names.has(reference.subjectId));
  const candidates = ranked.map(({ reference, score, fmr }) => ({
    subject: names.get(reference.subjectId) as string,
    hand: reference.hand,
    score,
    fmr,
  }));

  const passed = new Set(candidates.filter(({ score }) => score >= threshold).map(({ subject }) => subject));
  const match = passed.size === 1 ? candidates[0].subject : null;
  const ambiguous = passed.size > 1;
  const best = ranked.at(0);
  const named = passed.size > 0 ? best?.reference : undefined;
  await recordEvent(vault, {
    ...attempt,
    outcome: ambiguous ? 'ambiguous' : match === null ? 'no-match' : 'match',
    pseudonym: named?.subjectId,
    hand: named?.hand,
    sampleId: named?.sampleId,
    score: best?.score,
  });
  return {
    match,
    ambiguous,
    candidates: candidates.slice(0, top),
    threshold,
    quality: probe.quality,
    ...(options.explain && best && { explanation: explain(probe, best) }),
  };
}
