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
  /** Search the index thoroughly from the start, and not only once the likeliest hands have failed. */
  readonly thorough?: boolean;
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

function anyPasses(scored: readonly ScoredReference[], threshold: number): boolean {
  return scored.some(({ score }) => score >= threshold);
}

/** How many more references stage 3 takes from the ranking, given those that it has scored, in order. */
function stillToConfirm(scored: readonly ScoredReference[], threshold: number, least: number): number {
  const sinceNear = scored.length - 1 - scored.findLastIndex(({ score }) => score >= threshold - NEAR_THRESHOLD);
  return Math.max(
    CONFIRMED_BEYOND - sinceNear,
    least - byHand(scored).size,
    anyPasses(scored, threshold) ? 0 : Math.min(1 + CONFIRMED_BEYOND, SHORTLIST_HANDS - scored.length),
  );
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
        complete = await this.round(state, field, threshold, options);
        this.seenUpTo = state.last_reference;
      }
    });
  }

  /** Returns false if a reference was gone before its turn. It may have a successor, which the next round finds. */
  private async round(state: GalleryState, field: Field, threshold: number, options: SearchOptions): Promise<boolean> {
    const { context, probe, seenUpTo } = this;
    const { vault, model } = context;
    const { least = 1, thorough = false, knownScore } = options;
    const afresh = seenUpTo === undefined || state.last_reference - seenUpTo > INDEX_REFERENCES;
    const listed = new Set(
      afresh
        ? await wideList(context, probe, field, thorough)
        : within(field, await referenceIdsAfter(vault.store, model.id, seenUpTo)),
    );
    let waiting = await ranked(context, probe, [...listed]);
    let mayOverlook = afresh && !thorough && field.hands > INDEX_REFERENCES;
    const scored: ScoredReference[] = [];
    for (let more = Math.max(least, 1 + CONFIRMED_BEYOND); more > 0 && waiting.length > 0;) {
      const rows = await referenceRowsById(vault.store, model.id, waiting.splice(0, more));
      scored.push(...(await this.score(rows, knownScore)));
      // A quick search that finds a hand finds its other enrolments too, which are its neighbours in the index.
      if (mayOverlook && !anyPasses(scored, threshold)) {
        const overlooked = (await wideList(context, probe, field, true)).filter((id) => !listed.has(id));
        for (const id of overlooked) listed.add(id);
        if (overlooked.length > 0) waiting = await ranked(context, probe, [...waiting, ...overlooked]);
      }
      mayOverlook = false;
      more = stillToConfirm(scored, threshold, least);
    }
    // A hand's references are replaced together, so what was scored of it before is out of date.
    const renewed = new Set(scored.map(handKey));
    this.scored = [...this.scored.filter((reference) => !renewed.has(handKey(reference))), ...scored];
    return scored.length + waiting.length === listed.size;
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
