// The 1:N experiment within a set of scores. Each probe is searched for twice: in the whole gallery, and
// non-mated, with both hands of its person taken out.
import { ranked } from '../statistics/distribution.js';
import type { ScoreSet } from '../scores/score-set.js';

export interface SearchPlan {
  /** The places in `set.images` that make up the gallery, refused ones too. */
  readonly enrolled: readonly number[];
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
  const [isEnrolled, isProbe] = [new Uint8Array(set.images.length), new Uint8Array(set.images.length)];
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

/** The image of a pair that is not `image`. */
const partnerIn = (set: ScoreSet, pair: number, image: number): number =>
  set.probes[pair] === image ? set.references[pair] : set.probes[pair];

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
  const [sorted, next] = [new Uint32Array(set.length), starts.slice()];
  for (let pair = 0; pair < set.length; pair++) sorted[next[searcherOf(pair)]++] = pair;

  const plan: SearchPlan = {
    enrolled: [...isEnrolled.keys()].filter((image) => isEnrolled[image]),
    probes: [...isProbe.keys()].filter((image) => isProbe[image]),
    pairsOf: (probe) => sorted.subarray(starts[probe], starts[probe + 1]),
  };
  const hands = new Set(plan.enrolled.map((image) => set.handOf[image])).size;
  const people = new Set(plan.enrolled.map((image) => set.personOf[image])).size;
  const isComplete = plan.probes.every((probe) => bestByHand(set, scoresOf(set, plan, probe)).size === hands);
  return people > 1 && plan.probes.length > 0 && isComplete ? plan : null;
}

export interface ImageScore {
  /** Any enrolled image of the hand. */
  readonly image: number;
  readonly score: number;
}

export function scoresOf(set: ScoreSet, plan: SearchPlan, probe: number): ImageScore[] {
  return Array.from(plan.pairsOf(probe), (pair) => ({
    image: partnerIn(set, pair, probe),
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

/** Where the probe's own hand stands among the candidates. A tie goes to the impostor. */
export function mateAmong(
  set: ScoreSet,
  probe: number,
  candidates: readonly ImageScore[],
): { rank: number; score: number } {
  const best = bestByHand(set, candidates);
  const score = best.get(set.handOf[probe]) ?? -Infinity;
  return { rank: score === -Infinity ? Infinity : [...best.values()].filter((other) => other >= score).length, score };
}

export const bestScore = (candidates: readonly ImageScore[]): number =>
  candidates.reduce((best, { score }) => Math.max(best, score), -Infinity);

/** Searches by comparing each probe with the whole gallery, each hand counting with its best image. */
export function searchExhaustively(set: ScoreSet, plan: SearchPlan): SearchOutcome[] {
  const enrolledHands = new Set(plan.enrolled.map((image) => set.handOf[image]));
  return plan.probes.map((probe) => {
    const candidates = scoresOf(set, plan, probe);
    const person = set.personOf[probe];
    return {
      person,
      mate: enrolledHands.has(set.handOf[probe]) ? mateAmong(set, probe, candidates) : null,
      nonMatedScore: bestScore(candidates.filter(({ image }) => set.personOf[image] !== person)),
    };
  });
}
