import { UnknownSubjectError } from '../db/errors.js';
import { type Hand, handWords } from '../db/names.js';
import { accessRecordsOf } from '../db/tables/access.js';
import { type Reference, referenceOf, referenceRowsOf } from '../db/tables/references.js';
import { findClaimed } from '../db/tables/subjects.js';
import { sketchOf } from '../src/engine/template-codec.js';
import type { Presented, Template } from '../src/engine/types.js';
import { type Compared, compareWith, type DecisionContext, jointScore } from './hand-score.js';
import type { Probe } from './inputs.js';
import { VERIFIED_REFERENCES } from './limits.js';
import { type DecisionOptions, explain, type Explanation, readProbe, type Reasoned, reasoned } from './probe.js';
import { recordDecision } from './record-decision.js';
import { bestFirst } from './stages.js';
import { standingOfClaim } from './standing.js';
import { thresholdOf, verdictOf } from './verdict.js';

export interface VerifyOptions extends DecisionOptions {
  /** Leave the subject's other hand out. */
  readonly hand?: Hand | null;
}

export interface Verification extends Presented, Reasoned {
  readonly match: boolean;
  readonly score: number;
  readonly fmr: number;
  readonly threshold: number;
  /** Their name, also where a card was given. */
  readonly subject: string;
  /** The hand that agreed best. */
  readonly hand: Hand | null;
  /** Of the probe. */
  readonly quality: number;
  readonly explanation?: Explanation;
}

export async function referencesOfSubject({ vault, model }: DecisionContext, pseudonym: number): Promise<Reference[]> {
  return vault.decrypting(model, async () =>
    (await referenceRowsOf(vault.store, model.id, [pseudonym])).map((row) => referenceOf(vault, model.id, row)),
  );
}

/** The score of a probe against some references of one subject, after the cohort if it passes, and the comparison that agreed best. */
export async function scoreAgainst(
  context: DecisionContext,
  probe: Template,
  references: readonly Reference[],
  threshold: number,
): Promise<{ score: number; fmr: number; best: Compared; sharedPattern: boolean }> {
  const { recogniser } = context;
  const sketched = (reference: Reference): Reference & { sketch: Uint8Array } => ({
    ...reference,
    sketch: sketchOf(reference.template),
  });
  const likeliest =
    references.length > VERIFIED_REFERENCES
      ? (await bestFirst(recogniser, probe, references.map(sketched))).slice(0, VERIFIED_REFERENCES)
      : references;
  const compared = await compareWith(recogniser, probe, likeliest);
  const scores = compared.map(({ comparison }) => comparison.score);
  const joint = jointScore(scores, references.length);
  const best = compared[scores.indexOf(Math.max(...scores))];
  const { lower, sharedPattern } = await standingOfClaim(context, probe, { ...best.reference, ...joint }, threshold);
  return { ...lower(joint), best, sharedPattern };
}

/** 1:1: is this a hand of the subject who has that card, or else that name? */
export async function verify(
  context: DecisionContext,
  claim: string,
  image: Probe,
  options: VerifyOptions,
): Promise<Verification> {
  const { vault, recogniser, model } = context;
  const side = options.hand ?? null;
  // The image comes first, so that how a bad one is refused does not tell who is enrolled.
  const { template: probe, frames } = await readProbe(context, image, 'verify', options);

  const record = await vault.decrypting(model, () => findClaimed(vault, vault.store, claim));
  const subject = record?.subject ?? claim;
  const enrolled = record ? await referencesOfSubject(context, record.pseudonym) : [];
  await vault.state(model);
  const references = enrolled.filter(({ hand }) => !side || !hand || hand === side);
  const attempt = { action: 'verify', pseudonym: record?.pseudonym, quality: probe?.quality };
  if (!record || references.length === 0) {
    // An unknown name takes its turn at the matcher too, so that a quick answer does not give it away.
    if (probe) await recogniser.compare(probe, [probe]);
    await recordDecision(vault, { ...attempt, outcome: 'unknown-subject', hand: side }, options);
    throw new UnknownSubjectError(subject, record && handWords(side));
  }

  const policy = { fmr: options.fmr, groups: options.groups };
  const { score, fmr, best, sharedPattern } = probe
    ? await scoreAgainst(context, probe, references, thresholdOf(policy))
    : { score: 0, fmr: 1, best: null, sharedPattern: false };
  const { pseudonym } = record;
  const records = await vault.decrypting(model, () => accessRecordsOf(vault, [{ pseudonym }]));
  const verdict = verdictOf(probe ? [{ pseudonym, score }] : [], records, policy);
  const { outcome, threshold } = verdict;
  const reason = probe ? (sharedPattern ? 'shared-pattern' : verdict.reason) : 'different-hands';
  const { hand = null, sampleId } = best?.reference ?? {};
  await recordDecision(vault, { ...attempt, outcome, hand, sampleId, score, threshold, detail: reason }, options);
  return {
    match: outcome === 'match',
    ...reasoned(reason),
    score,
    fmr,
    threshold,
    subject,
    hand,
    quality: probe?.quality ?? 0,
    frames,
    ...(options.explain && probe && best && { explanation: explain(probe, subject, best) }),
  };
}
