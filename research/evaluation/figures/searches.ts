// The 1:N experiment within a set of scores. Each probe is searched for twice: in the whole gallery, and
// non-mated, with both hands of its person taken out.
import { ranked } from '../statistics/distribution.js';
import type { ScoreSet } from '../scores/score-set.js';

export interface SearchPlan {
  readonly set: ScoreSet;
  /** The places in `set.images` that make up the gallery, refused ones too. */
  readonly enrolled: readonly number[];
  readonly hands: ReadonlySet<number>;
  readonly probes: readonly number[];
  /** The pairs that join a probe to the gallery. */
  pairsOf(probe: number): Uint32Array;
}

export interface SearchOutcome {
  readonly person: number;
  /** Null if the probe's hand is not in the gallery. The rank is ∞ where the hand was not returned. */
  readonly mate: { readonly rank: number; readonly score: number } | null;
  /** The best score of the probe's non-mated search, or −∞. */
  readonly nonMatedScore: number;
  /** What only a real gallery can tell. */
  readonly decided?: { readonly shortlisted: boolean; readonly named: boolean; readonly falsePositive: boolean };
}

/** All references; or, where every image is compared with every other, each hand's first usable one. */
function chooseRoles(set: ScoreSet): { isEnrolled: Uint8Array; isProbe: Uint8Array } {
  const isEnrolled = new Uint8Array(set.images.length);
  const isProbe = new Uint8Array(set.images.length);
  let meetsItself = false;
  for (let pair = 0; pair < set.length; pair++) {
    isEnrolled[set.references[pair]] = isProbe[set.probes[pair]] = 1;
    meetsItself ||= set.references[pair] === set.probes[pair];
  }
  // A key that meets itself names two files in two folders, so the roles are apart after all.
  if (meetsItself || !isProbe.some((probe, image) => probe && isEnrolled[image])) return { isEnrolled, isProbe };

  const firsts = new Map<number, number>();
  for (const [image, { refusal }] of set.images.entries()) {
    const first = firsts.get(set.handOf[image]);
    if (first === undefined || (set.images[first].refusal && !refusal)) firsts.set(set.handOf[image], image);
  }
  isEnrolled.fill(0);
  for (const image of firsts.values()) isEnrolled[image] = 1;
  return { isEnrolled, isProbe: isEnrolled.map((enrolled) => 1 - enrolled) };
}

/** Null unless there are several people and every probe has a score against every hand, which pair lists lack. */
export function planSearches(set: ScoreSet): SearchPlan | null {
  const { isEnrolled, isProbe } = chooseRoles(set);
  const searcherOf = (pair: number): number => {
    if (isProbe[set.probes[pair]] && isEnrolled[set.references[pair]]) return set.probes[pair];
    return isProbe[set.references[pair]] && isEnrolled[set.probes[pair]] ? set.references[pair] : set.images.length;
  };
  // A counting sort of the pairs by their probe; those of no search go last.
  const starts = new Uint32Array(set.images.length + 2);
  for (let pair = 0; pair < set.length; pair++) starts[searcherOf(pair) + 1]++;
  for (let image = 1; image < starts.length; image++) starts[image] += starts[image - 1];
  const sorted = new Uint32Array(set.length);
  const next = starts.slice();
  for (let pair = 0; pair < set.length; pair++) sorted[next[searcherOf(pair)]++] = pair;

  const enrolled = [...isEnrolled.keys()].filter((image) => isEnrolled[image]);
  const hands = new Set(enrolled.map((image) => set.handOf[image]));
  const people = new Set(enrolled.map((image) => set.personOf[image]));
  const probes = [...isProbe.keys()].filter((image) => isProbe[image]);
  const pairsOf = (probe: number): Uint32Array => sorted.subarray(starts[probe], starts[probe + 1]);
  const plan = { set, enrolled, hands, probes, pairsOf };
  const isComplete = probes.every((probe) => bestByHand(set, scoresOf(plan, probe)).size === hands.size);
  return people.size > 1 && probes.length > 0 && isComplete ? plan : null;
}

export interface ImageScore {
  /** Any enrolled image of the hand. */
  readonly image: number;
  readonly score: number;
}

function scoresOf({ set, pairsOf }: SearchPlan, probe: number): ImageScore[] {
  return Array.from(pairsOf(probe), (pair) => ({
    image: set.probes[pair] === probe ? set.references[pair] : set.probes[pair],
    score: ranked(set.scores[pair]),
  }));
}

function bestByHand(set: ScoreSet, candidates: readonly ImageScore[]): Map<number, number> {
  const best = new Map<number, number>();
  for (const { image, score } of candidates) {
    best.set(set.handOf[image], Math.max(score, best.get(set.handOf[image]) ?? -Infinity));
  }
  return best;
}

/** From the candidates of the probe's two searches. A tie goes to the impostor. */
export function outcomeOf(plan: SearchPlan, probe: number, mated: ImageScore[], nonMated: ImageScore[]): SearchOutcome {
  const { set, hands } = plan;
  const best = bestByHand(set, mated);
  const score = best.get(set.handOf[probe]) ?? -Infinity;
  const rank = score === -Infinity ? Infinity : [...best.values()].filter((other) => other >= score).length;
  return {
    person: set.personOf[probe],
    mate: hands.has(set.handOf[probe]) ? { rank, score } : null,
    nonMatedScore: nonMated.reduce((highest, other) => Math.max(highest, other.score), -Infinity),
  };
}

/** Searches by comparing each probe with the whole gallery, each hand counting with its best image. */
export function searchExhaustively(plan: SearchPlan): SearchOutcome[] {
  return plan.probes.map((probe) => {
    const candidates = scoresOf(plan, probe);
    const strangers = candidates.filter(({ image }) => plan.set.personOf[image] !== plan.set.personOf[probe]);
    return outcomeOf(plan, probe, candidates, strangers);
  });
}
