/** A search in three stages: the index's wide list, a cheap ranking of it, and the full matcher on the first few. */
import { referenceIdsAfter, referenceOf, type ReferenceRow, referenceRowsById } from '../db/tables/references.js';
import { byHand, handKey, type Owner } from '../db/tables/samples.js';
import type { GalleryState } from '../db/vault.js';
import type { Template } from '../src/engine/types.js';
import { type Compared, compareWith, type DecisionContext, jointScore } from './hand-score.js';
import { CONFIRMED_BEYOND, INDEX_REFERENCES, NEAR_THRESHOLD, SHORTLIST_HANDS } from './limits.js';
import { type Field, fieldOf, ranked, type SearchLimits, wideList, within } from './stages.js';

/** The probe's score against a stored sample, if the caller has it already, as an evaluation does. */
export type KnownScore = (sampleId: number) => number | undefined;

export interface SearchOptions extends SearchLimits {
  /** The score that passes among so many hands. */
  readonly threshold: (hands: number) => number;
  /** Score at least this many hands. */
  readonly least?: number;
  readonly knownScore?: KnownScore;
}

interface ScoredReference extends Owner {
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
  readonly threshold: number;
}

/** Each `run` looks only at what was enrolled since the last, so enrolment can search without holding the lock. */
export class Search {
  private scored: ScoredReference[] = [];
  private seenUpTo: number | undefined;

  constructor(
    private readonly context: DecisionContext,
    private readonly probe: Template,
  ) {}

  run(options: SearchOptions): Promise<Found> {
    const { vault, model } = this.context;
    return vault.decrypting(model, async () => {
      // The last state is read after the search. The threshold then counts every hand that it saw, and a search that
      // a rekey or a reindex overtook fails, where it would have found nobody.
      for (let complete = false; ;) {
        const state = await vault.state(model);
        const field = await fieldOf(this.context, state, options);
        const threshold = options.threshold(field.hands);
        if (complete || state.last_reference === this.seenUpTo) return { hands: this.hands(), threshold };
        const ids = await this.unseen(state, field);
        const order = await ranked(this.context, this.probe, ids);
        // A reference that went meanwhile may have a successor, which the next round finds.
        complete = (await this.confirm(order, threshold, options)) && order.length === ids.length;
        this.seenUpTo = state.last_reference;
      }
    });
  }

  private async unseen({ last_reference }: GalleryState, field: Field): Promise<number[]> {
    const { context, probe, seenUpTo } = this;
    if (seenUpTo === undefined || last_reference - seenUpTo > INDEX_REFERENCES) return wideList(context, probe, field);
    return within(field, await referenceIdsAfter(context.vault.store, context.model.id, seenUpTo));
  }

  /** Stage 3. Returns false if a reference was gone before its turn. */
  private async confirm(
    order: number[],
    threshold: number,
    { least = 1, knownScore }: SearchOptions,
  ): Promise<boolean> {
    const { vault, model } = this.context;
    const scored: ScoredReference[] = [];
    let done = 0;
    for (let more = Math.max(least, 1 + CONFIRMED_BEYOND); more > 0 && done < order.length;) {
      const ids = order.slice(done, done + more);
      scored.push(...(await this.score(await referenceRowsById(vault.store, model.id, ids), knownScore)));
      done += ids.length;
      const sinceNear = scored.length - 1 - scored.findLastIndex(({ score }) => score >= threshold - NEAR_THRESHOLD);
      const anyPassed = scored.some(({ score }) => score >= threshold);
      more = Math.max(
        CONFIRMED_BEYOND - sinceNear,
        least - byHand(scored).size,
        anyPassed ? 0 : Math.min(1 + CONFIRMED_BEYOND, SHORTLIST_HANDS - done),
      );
    }
    // A hand's references are replaced together, so what was scored of it before is out of date.
    const renewed = new Set(scored.map(handKey));
    this.scored = [...this.scored.filter((reference) => !renewed.has(handKey(reference))), ...scored];
    return scored.length === done;
  }

  private async score(rows: readonly ReferenceRow[], knownScore?: KnownScore): Promise<ScoredReference[]> {
    const { vault, recogniser, model } = this.context;
    const known = rows.map(({ samples, sampleId }) => (samples === 1 ? knownScore?.(sampleId) : undefined));
    const unknown = rows.filter((_, index) => known[index] === undefined);
    const comparisons = await compareWith(
      recogniser,
      this.probe,
      unknown.map((row) => referenceOf(vault, model.id, row)),
    );
    return rows.map((row, index) => {
      const { sampleId, pseudonym, hand, ofHand } = row;
      const compared = comparisons[unknown.indexOf(row)];
      return { sampleId, pseudonym, hand, ofHand, compared, score: known[index] ?? compared.comparison.score };
    });
  }

  private hands(): ScoredHand[] {
    const references = this.scored.toSorted((a, b) => b.score - a.score);
    return [...byHand(references).values()]
      .map((own) => ({
        ...own[0],
        ...jointScore(
          own.map(({ score }) => score),
          Math.max(own.length, own[0].ofHand),
        ),
      }))
      .sort((a, b) => b.score - a.score);
  }
}
