import { recordEvent } from '../db/tables/audit.js';
import { UnknownSubjectError } from '../db/errors.js';
import { checkedHand, type Hand, normalName } from '../db/names.js';
import { referencesOfSubject } from '../db/tables/references.js';
import { findSubject } from '../db/tables/subjects.js';
import { DEFAULT_FMR } from '../src/match/score.js';
import { bestOf, compareWith, type DecisionContext, scoreOfSamples, thresholdFor } from './hand-score.js';
import { type DecisionOptions, explain, type Explanation, type Probe, templateOf } from './probe.js';

export interface VerifyOptions extends DecisionOptions {
  /** The false match rate to accept at. */
  readonly fmr?: number;
  /** Leave the subject's other hand out. */
  readonly hand?: Hand | null;
}

export interface Verification {
  readonly match: boolean;
  readonly score: number;
  readonly fmr: number;
  readonly threshold: number;
  readonly subject: string;
  /** The hand that agreed best. */
  readonly hand: Hand | null;
  /** Of the probe. */
  readonly quality: number;
  readonly explanation?: Explanation;
}

/** 1:1: is this a hand of that subject? */
export async function verify(
  matcher: DecisionContext,
  name: string,
  image: Probe,
  options: VerifyOptions = {},
): Promise<Verification> {
  const { vault, recogniser } = matcher;
  const subject = normalName(name);
  const side = checkedHand(options.hand);
  const threshold = thresholdFor(options.fmr ?? DEFAULT_FMR);
  const attempt = { action: 'verify', actor: options.actor };
  // The image comes first, so that how a bad one is refused does not tell who is enrolled.
  const probe = await templateOf(matcher, image, attempt);

  const pseudonym = await findSubject(vault, vault.store, subject);
  await vault.state(recogniser.model);
  const enrolled = pseudonym === undefined ? [] : await referencesOfSubject(vault, recogniser.model, pseudonym);
  const references = enrolled.filter(({ hand }) => !side || !hand || hand === side);
  if (references.length === 0) {
    await recordEvent(vault, { ...attempt, outcome: 'unknown-subject', pseudonym, hand: side });
    throw new UnknownSubjectError(subject, (enrolled.length > 0 && side) || undefined);
  }

  const compared = await compareWith(recogniser, probe, references);
  const best = bestOf(compared);
  const { score, fmr } = scoreOfSamples(compared);
  const match = score >= threshold;
  const { hand, sampleId } = best.reference;
  await recordEvent(vault, { ...attempt, outcome: match ? 'match' : 'no-match', pseudonym, hand, sampleId, score });
  return {
    match,
    score,
    fmr,
    threshold,
    subject,
    hand,
    quality: probe.quality,
    ...(options.explain && { explanation: explain(probe, best) }),
  };
}
