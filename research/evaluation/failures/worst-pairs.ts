import type { ScoreSet } from '../scores/score-set.js';

const LISTED_PAIRS = 8;

export interface NamedPair {
  readonly probe: { readonly key: string; readonly id: string };
  readonly reference: { readonly key: string; readonly id: string };
  readonly score: number;
}

export function namePair(set: ScoreSet, pair: number): NamedPair {
  const named = (image: number): NamedPair['probe'] => ({ key: set.images[image].key, id: set.images[image].id });
  return { probe: named(set.probes[pair]), reference: named(set.references[pair]), score: set.scores[pair] };
}

/** The lowest genuine or the highest impostor pairs, worst first. Refused captures are listed elsewhere. */
export function worstPairs(set: ScoreSet, kind: 'genuine' | 'impostor'): NamedPair[] {
  const genuine = kind === 'genuine';
  const badness = (pair: number): number => (genuine ? -set.scores[pair] : set.scores[pair]);
  const worst: number[] = [];
  let toBeat = -Infinity;
  for (let pair = 0; pair < set.length; pair++) {
    if (!(badness(pair) > toBeat) || set.isGenuine(pair) !== genuine) continue;
    const place = worst.findLastIndex((other) => badness(other) >= badness(pair)) + 1;
    worst.splice(place, 0, pair);
    if (worst.length > LISTED_PAIRS) worst.pop();
    if (worst.length === LISTED_PAIRS) toBeat = badness(worst[LISTED_PAIRS - 1]);
  }
  return worst.map((pair) => namePair(set, pair));
}
