/** A search in three stages: the index's wide list, a cheap ranking of it, and the full matcher on the first few. */
import { referenceOf, referenceRowsById } from '../db/tables/references.js';
import { byHand, handKey, type Owner } from '../db/tables/samples.js';
import type { GalleryState } from '../db/vault.js';
import type { Template } from '../src/engine/types.js';
import type { Cohort, Rival } from './cohort.js';
import { type Compared, compareWith, type DecisionContext, jointScore } from './hand-score.js';
import {
  CONFIRMED_BEYOND,
  CONVINCING_MARGIN,
  INDEX_REFERENCES,
  listLengthFor,
  NEAR_THRESHOLD,
  SHORTLIST_HANDS,
} from './limits.js';
import { ranked, scopeOf, type SearchScope, storedAfter, wideList } from './stages.js';
import { type Policy, thresholdOf } from './verdict.js';

/** The probe's scores against stored samples, by their ids, if the caller has any, as an evaluation does. A search adds its own. */
export type KnownScores = Map<number, number>;

export interface SearchOptions extends Omit<Policy, 'searched'> {
  /** The pseudonym of a subject to leave out. */
  readonly except?: number;
  readonly knownScores?: KnownScores;
  /** The same for a stored sample, whose own cohort many searches may need. */
  readonly knownScoresOf?: (sampleId: number) => KnownScores;
}

interface ScoredReference extends Owner {
  readonly referenceId: number;
  readonly ofHand: number;
  readonly score: number;
  /** Absent where the score was known. */
  readonly compared?: Compared;
}

/** A hand, with the `sampleId` and the comparison of its best reference. */
export interface ScoredHand extends ScoredReference {
  readonly fmr: number;
}

export interface Found {
  /** Best first. */
  readonly hands: ScoredHand[];
  /** The options' policy, with the number of hands that were searched. */
  readonly policy: Policy;
}

/** References that stage 3 compares at a time. */
const STEP = 1 + CONFIRMED_BEYOND;

/** How many more references stage 3 takes from the ranking, given the scores so far, in the ranking's order. */
function stillToCompare(scored: readonly ScoredReference[], threshold: number): number {
  const sinceNear = scored.length - 1 - scored.findLastIndex(({ score }) => score >= threshold - NEAR_THRESHOLD);
  const convinced = scored.some(({ score }) => score >= threshold + CONVINCING_MARGIN);
  return Math.max(CONFIRMED_BEYOND - sinceNear, convinced ? 0 : Math.min(STEP, SHORTLIST_HANDS - scored.length));
}

/** Best first. */
function handsOf(references: readonly ScoredReference[]): ScoredHand[] {
  return [...byHand(references.toSorted((a, b) => b.score - a.score)).values()]
    .map((own) => ({
      ...own[0],
      ...jointScore(
        own.map(({ score }) => score),
        Math.max(own.length, own[0].ofHand),
      ),
    }))
    .sort((a, b) => b.score - a.score);
}

/** Each `run` looks only at what was enrolled since the last, so enrolment can search without holding the lock. */
export class Search implements Cohort {
  hands = 0;
  private scored: ScoredReference[] = [];
  /** Those that were compared afterwards, for a cohort or a list of candidates. */
  private further: ScoredReference[] = [];
  /** The rest of the ranking, which the decision did not need. */
  private uncompared: number[] = [];
  private seenUpTo: number | undefined;

  constructor(
    readonly context: DecisionContext,
    private readonly probe: Template,
    readonly options: SearchOptions,
  ) {}

  run(except = this.options.except): Promise<Found> {
    const { vault, model } = this.context;
    const { fmr, fpir, groups } = this.options;
    return vault.decrypting(model, async () => {
      // The state is read again after the search. The threshold then counts every hand that the search saw, and a
      // rekey or a reindex in the meantime is an error instead of a "no match".
      for (let complete = false; ;) {
        const state = await vault.state(model);
        const scope = await scopeOf(this.context, state, except);
        this.hands = state.hands;
        const policy = { fmr, fpir, groups, searched: scope.hands };
        if (complete || state.last_reference === this.seenUpTo) return { hands: handsOf(this.scored), policy };
        complete = await this.round(state, scope, thresholdOf(policy));
        this.seenUpTo = state.last_reference;
      }
    });
  }

  /** The first two stages alone: a pattern's cohort, in which nothing is compared until it is asked for. */
  static async cohortOf(
    context: DecisionContext,
    template: Template,
    except: number,
    knownScores?: KnownScores,
  ): Promise<Search> {
    const { vault, model } = context;
    const search = new Search(context, template, { knownScores });
    await vault.decrypting(model, async () => {
      const state = await vault.state(model);
      const scope = await scopeOf(context, state, except);
      search.uncompared = await ranked(context, template, await wideList(context, template, scope));
      search.hands = state.hands;
    });
    return search;
  }

  async rivals(count: number, leftOut: readonly number[]): Promise<Rival[]> {
    const others = (): Rival[] =>
      [...this.scored, ...this.further].filter(({ pseudonym }) => !leftOut.includes(pseudonym));
    await this.compareFurther(() => count - others().length);
    return others()
      .sort((a, b) => b.score - a.score)
      .slice(0, count);
  }

  /** The hands that bring those of `run` up to `total`, or more. They are for a list of candidates, and decide nothing. */
  async furtherHands(total: number): Promise<ScoredHand[]> {
    const found = byHand(this.scored);
    const others = (): ScoredReference[] => this.further.filter((reference) => !found.has(handKey(reference)));
    await this.compareFurther(() => total - found.size - byHand(others()).size);
    return handsOf(others());
  }

  private compareFurther(lacking: () => number): Promise<void> {
    const { vault, model } = this.context;
    return vault.decrypting(model, async () => {
      while (lacking() > 0 && this.uncompared.length > 0)
        this.further.push(...(await this.score(this.uncompared.splice(0, lacking()))));
    });
  }

  /** Returns false if a reference was gone before its turn. It may have a successor, which the next round finds. */
  private async round(state: GalleryState, scope: SearchScope, threshold: number): Promise<boolean> {
    const { context, probe, seenUpTo } = this;
    const afresh = seenUpTo === undefined || state.last_reference - seenUpTo > INDEX_REFERENCES;
    const listed = await (afresh
      ? wideList(context, probe, scope, listLengthFor(probe))
      : storedAfter(context, scope, seenUpTo));
    const waiting = await ranked(context, probe, listed);
    const scored: ScoredReference[] = [];
    for (let more = STEP; more > 0 && waiting.length > 0; more = stillToCompare(scored, threshold)) {
      scored.push(...(await this.score(waiting.splice(0, more))));
    }
    // A hand's references are replaced together, so what was scored of it before is out of date.
    const renewed = new Set(scored.map(handKey));
    this.scored = [...this.scored.filter((reference) => !renewed.has(handKey(reference))), ...scored];
    this.further = this.further.filter((reference) => !afresh && !renewed.has(handKey(reference)));
    this.uncompared = afresh ? waiting : [...this.uncompared, ...waiting];
    return scored.length + waiting.length === listed.length;
  }

  /** Those of the references that still exist. */
  private async score(ids: readonly number[]): Promise<ScoredReference[]> {
    const { vault, recogniser, model } = this.context;
    const rows = await referenceRowsById(vault.store, model.id, ids);
    const known = rows.map(({ samples, sampleId }) =>
      samples === 1 ? this.options.knownScores?.get(sampleId) : undefined,
    );
    const unknown = rows.filter((_, index) => known[index] === undefined);
    const comparisons = await compareWith(
      recogniser,
      this.probe,
      unknown.map((row) => referenceOf(vault, model.id, row)),
    );
    return rows.map((row, index) => {
      const { referenceId, sampleId, samples, pseudonym, hand, ofHand } = row;
      const compared = comparisons[unknown.indexOf(row)];
      const score = known[index] ?? compared.comparison.score;
      if (samples === 1) this.options.knownScores?.set(sampleId, score);
      return { referenceId, sampleId, pseudonym, hand, ofHand, compared, score };
    });
  }
}
