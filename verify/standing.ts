/** Holds a hand that would pass against its cohort in the gallery. */
import { referenceOf, referenceRowsById } from '../db/tables/references.js';
import type { Template } from '../src/engine/types.js';
import { fmrOfScore } from '../src/match/score.js';
import { type Claim, cohortFactor, lowered, showsSharedPattern, withoutSecondName } from './cohort.js';
import type { DecisionContext } from './hand-score.js';
import { type Found, type ScoredHand, Search } from './search.js';
import { passes, thresholdOf } from './verdict.js';

export interface Standing {
  /** Gives any hand of this decision its score after the cohort. */
  lower<Hand extends { readonly score: number }>(hand: Hand): Hand & { readonly fmr: number };
  /** The best hand would have passed, and fails because the capture resembles many. */
  readonly sharedPattern: boolean;
}

function standingAt({ recogniser }: DecisionContext, factor: number, best: number, threshold: number): Standing {
  const after = (score: number): number => lowered(recogniser.scale, score, factor);
  return {
    lower: (hand) => ({ ...hand, score: after(hand.score), fmr: fmrOfScore(after(hand.score)) }),
    sharedPattern: showsSharedPattern(factor) && !passes(after(best), threshold),
  };
}

async function factorOf(ofProbe: Search, claim: Claim, referenceId: number): Promise<number> {
  const { context, options } = ofProbe;
  const { vault, model, recogniser } = context;
  const factor = await cohortFactor(recogniser.scale, claim, ofProbe, async () => {
    const [reference] = await vault.decrypting(model, async () =>
      (await referenceRowsById(vault.store, model.id, [referenceId])).map((row) => referenceOf(vault, model.id, row)),
    );
    if (!reference) return ofProbe;
    const knownScores = reference.samples === 1 ? options.knownScoresOf?.(reference.sampleId) : undefined;
    return Search.cohortOf(context, reference.template, reference.pseudonym, knownScores);
  });
  // A reindex in the meantime would have emptied the cohort, and is an error here.
  await vault.state(model);
  return factor;
}

/** 1:1. */
export async function standingOfClaim(
  context: DecisionContext,
  probe: Template,
  { score, pseudonym, referenceId }: Pick<ScoredHand, 'score' | 'pseudonym' | 'referenceId'>,
  threshold: number,
): Promise<Standing> {
  if (!passes(score, threshold)) return standingAt(context, 1, score, threshold);
  const cohort = await Search.cohortOf(context, probe, pseudonym);
  const claim = await withoutSecondName({ score, leftOut: [pseudonym] }, cohort);
  return standingAt(context, await factorOf(cohort, claim, referenceId), score, threshold);
}

/** 1:N. Two subjects who both stand out from everyone else stay ambiguous, and neither pushes the other out. */
export async function standingInSearch(search: Search, { hands, policy }: Found, except?: number): Promise<Standing> {
  const { context } = search;
  const threshold = thresholdOf(policy);
  const [best, ...others] = hands.filter(({ score }) => passes(score, threshold));
  if (best === undefined) return standingAt(context, 1, 0, threshold);
  const without = async (...some: ScoredHand[]): Promise<Standing> => {
    const leftOut = [...some.map(({ pseudonym }) => pseudonym), ...(except === undefined ? [] : [except])];
    const factor = await factorOf(search, { score: best.score, leftOut }, best.referenceId);
    return standingAt(context, factor, best.score, threshold);
  };
  const second = others.find(({ pseudonym }) => pseudonym !== best.pseudonym);
  const ofBoth = second && (await without(best, second));
  return ofBoth && passes(ofBoth.lower(second).score, threshold) ? ofBoth : without(best);
}
