// Finds labels that the scores contradict: an image that matches most images of a hand which is not its own.
import { quantileSorted } from 'simple-statistics';
import { groupBy } from '../../../src/util/group-by.js';
import type { ErrorRates } from '../statistics/rates.js';
import type { ScoreSet } from '../scores/score-set.js';
import { type NamedPair, namePair } from './worst-pairs.js';

/** A match lies this many deviations above the typical impostor, judged by quartiles that wrong labels do not move. */
const DEVIATIONS = 5;
const QUARTILE_IN_DEVIATIONS = 0.6745;

/** Bounds the memory that a matcher which tells nobody apart would take. */
const MAX_MATCHES = 50_000;

export interface SuspectLabel {
  readonly kind: 'swapped-hands' | 'wrong-subject' | 'two-names';
  readonly ids: readonly [string, string];
  /** The images that match the other id. */
  readonly keys: readonly string[];
  /** Their best pair. */
  readonly example: NamedPair;
}

/** The pairs of one image with one hand. */
interface Tally {
  pairs: number;
  matches: number;
  best: number;
}

const quantileOf = (sorted: Float64Array, share: number): number =>
  quantileSorted(sorted as unknown as number[], share);

/** Levels that suit any scale of scores: where a match starts, and where an ordinary genuine pair does. */
function levelsOf(rates: ErrorRates): { match: number; ordinary: number } | null {
  const [genuine, impostor] = [rates.genuine.finite(), rates.impostor.finite()];
  if (genuine.length === 0 || impostor.length === 0) return null;
  const usual = quantileOf(impostor, 0.5);
  const typical = quantileOf(genuine, 0.5);
  if (typical <= usual) return null;
  const outlying = usual + (DEVIATIONS * (quantileOf(impostor, 0.75) - usual)) / QUARTILE_IN_DEVIATIONS;
  const match = Math.max((usual + typical) / 2, outlying, impostor.at(-MAX_MATCHES - 1) ?? -Infinity);
  return { match, ordinary: quantileOf(genuine, 0.25) };
}

/** For each image that matches a hand not its own: its tallies by hand, for those hands and for its own. */
function tallyMatches(set: ScoreSet, match: number): Map<number, Tally>[] {
  const tallies = Array<Map<number, Tally>>(set.images.length);
  const empty = (): Tally => ({ pairs: 0, matches: 0, best: -1 });
  const eachWay = (visit: (pair: number, image: number, hand: number) => void): void => {
    for (let pair = 0; pair < set.length; pair++) {
      visit(pair, set.probes[pair], set.handOf[set.references[pair]]);
      visit(pair, set.references[pair], set.handOf[set.probes[pair]]);
    }
  };
  eachWay((pair, image, hand) => {
    if (!(set.scores[pair] > match) || hand === set.handOf[image]) return;
    (tallies[image] ??= new Map([[set.handOf[image], empty()]])).set(hand, empty());
  });
  eachWay((pair, image, hand) => {
    const tally = tallies[image]?.get(hand);
    if (!tally || Number.isNaN(set.scores[pair])) return;
    tally.pairs++;
    if (set.scores[pair] > match) tally.matches++;
    if (tally.best < 0 || set.scores[pair] > set.scores[tally.best]) tally.best = pair;
  });
  return tallies;
}

const isMostlyMatched = (tally?: Tally): boolean => !tally || 2 * tally.matches >= tally.pairs;

export function findSuspectLabels(set: ScoreSet, rates: ErrorRates): SuspectLabel[] {
  const levels = levelsOf(rates);
  if (levels === null) return [];
  const matches: { hands: string; image: number; best: number; disowned: boolean }[] = [];
  tallyMatches(set, levels.match).forEach((tallies, image) => {
    const own = set.handOf[image];
    const disowned = !isMostlyMatched(tallies.get(own));
    for (const [hand, tally] of tallies) {
      // A look-alike may match once by chance, but rarely twice, and rarely as well as a hand matches itself.
      const isRepeated = tally.matches > 1 || tally.pairs === 1;
      const isConvincing = isRepeated && (disowned || set.scores[tally.best] >= levels.ordinary);
      if (hand === own || !isMostlyMatched(tally) || !isConvincing) continue;
      matches.push({ hands: `${Math.min(own, hand)} ${Math.max(own, hand)}`, image, best: tally.best, disowned });
    }
  });

  const suspects = [...groupBy(matches, ({ hands }) => hands).values()].map((found): SuspectLabel => {
    const disowned = found.filter((entry) => entry.disowned);
    const blamed = (disowned.length > 0 ? disowned : found).sort((a, b) => set.scores[b.best] - set.scores[a.best]);
    const [{ best }] = blamed;
    const example = namePair(set, best);
    const isOnePerson = set.personOf[set.probes[best]] === set.personOf[set.references[best]];
    return {
      kind: disowned.length === 0 ? 'two-names' : isOnePerson ? 'swapped-hands' : 'wrong-subject',
      ids: [example.probe.id, example.reference.id].sort() as [string, string],
      keys: blamed.map(({ image }) => set.images[image].key).sort(),
      example,
    };
  });
  return suspects.sort((a, b) => b.example.score - a.example.score);
}
