import { handKey, type Owner, ownersOf, referencesById, referencesOfSubject } from '../db/tables/references.js';
import { MAX_NEAREST } from '../db/store.js';
import { handsOf } from '../db/tables/subjects.js';
import type { Template } from '../src/engine/types.js';
import { InputError } from '../src/util/errors.js';
import { bestOf, type Compared, compareWith, type DecisionContext, scoreOfSamples } from './hand-score.js';
import { SHORTLIST_HANDS } from './limits.js';

/** Of the shortlist, this many hands by score and this many by embedding have all their samples compared. */
const LEADERS = 2;

/** Samples first asked of the index for each hand wanted; where hands have more, it is asked again. */
const SAMPLES_A_HAND = 4;

export interface ScoredHand extends Compared {
  readonly score: number;
  readonly fmr: number;
}

/** The nearest sample of each of the nearest hands, however many samples one hand has near the probe. */
export async function shortlist(
  { vault, recogniser }: DecisionContext,
  probe: Template,
  hands: number,
): Promise<Owner[]> {
  if (probe.modelId !== recogniser.model.id) throw new InputError('The probe was made by another model.');
  if ((await vault.state(recogniser.model)).samples === 0) return [];
  const vector = vault.keys.rotate(probe.modelId, probe.embedding);
  for (let wanted = hands * SAMPLES_A_HAND; ; wanted *= SAMPLES_A_HAND) {
    const ids = await vault.store.nearest(vector, Math.min(wanted, MAX_NEAREST));
    const nearest = new Map<string, Owner>();
    for (const owner of await ownersOf(vault, ids)) {
      if (!nearest.has(handKey(owner))) nearest.set(handKey(owner), owner);
    }
    if (nearest.size >= hands || ids.length < wanted) return [...nearest.values()].slice(0, hands);
  }
}

/** Scores the shortlist, best first. `exceptSubject` is left out. */
export async function search(
  matcher: DecisionContext,
  probe: Template,
  hands = SHORTLIST_HANDS,
  exceptSubject?: number,
): Promise<ScoredHand[]> {
  const { vault, recogniser } = matcher;
  const owners = (await shortlist(matcher, probe, hands)).filter(({ subjectId }) => subjectId !== exceptSubject);
  const references = await referencesById(
    vault,
    recogniser.model,
    owners.map(({ sampleId }) => sampleId),
  );
  const counts = await handsOf(vault.store, [...new Set(owners.map(({ subjectId }) => subjectId))]);
  const samplesOf = ({ subjectId, hand }: Owner): number =>
    counts.get(subjectId)?.find((counted) => counted.hand === hand)?.samples ?? 1;

  const first = await compareWith(recogniser, probe, references);
  first.sort((a, b) => b.comparison.score - a.comparison.score);
  const leaders = new Set(
    [...first.slice(0, LEADERS).map(({ reference }) => reference), ...owners.slice(0, LEADERS)].map(handKey),
  );
  const scored = await Promise.all(
    first.map(async (nearest) => {
      const { reference } = nearest;
      const samples = samplesOf(reference);
      const own =
        samples > 1 && leaders.has(handKey(reference))
          ? await referencesOfSubject(vault, recogniser.model, reference.subjectId)
          : [];
      const others = own.filter(({ hand, sampleId }) => hand === reference.hand && sampleId !== reference.sampleId);
      const compared = [nearest, ...(await compareWith(recogniser, probe, others))];
      return { ...bestOf(compared), ...scoreOfSamples(compared, Math.max(samples, compared.length)) };
    }),
  );
  return scored.sort((a, b) => b.score - a.score);
}
