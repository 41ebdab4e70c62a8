import type { Distribution } from './distribution.js';
import type { ErrorRates } from './rates.js';

export type Point = readonly [x: number, y: number];

/** Each sampled rank is this much beyond the last, which is below a pixel on a logarithmic axis. */
const RANK_GROWTH = 1.05;

const HISTOGRAM_BINS = 60;

/** Scores at every rank near either end, and at ever wider steps towards the middle. */
function landmarks(distribution: Distribution): number[] {
  const scores = distribution.finite();
  const found = [];
  for (let rank = 1; rank <= (scores.length + 1) / 2; rank = Math.max(rank + 1, Math.floor(rank * RANK_GROWTH))) {
    found.push(scores[rank - 1], scores[scores.length - rank]);
  }
  return found;
}

/** The corners of the curve of [FMR, FNMR] as the threshold rises. */
export function tradeOff(rates: ErrorRates): Point[] {
  const { genuine, impostor } = rates;
  if (genuine.total === 0 || impostor.total === 0) return [];
  const thresholds = [...new Set([...landmarks(genuine), ...landmarks(impostor)])].sort((a, b) => a - b);
  const points = thresholds
    .flatMap((score): Point[] => [
      [rates.at(score).fmr, rates.at(score).fnmr],
      [(impostor.total - impostor.upTo(score)) / impostor.total, genuine.upTo(score) / genuine.total],
    ])
    .filter((point, at, all) => point[0] !== all[at - 1]?.[0] || point[1] !== all[at - 1][1]);
  const isInsideRun = (at: number, axis: number): boolean => points[at - 1]?.[axis] === points[at + 1]?.[axis];
  return points.filter((_, at) => at === 0 || !(isInsideRun(at, 0) || isInsideRun(at, 1)));
}

export interface Bin {
  readonly from: number;
  readonly to: number;
  /** The share of each kind of pair that falls in the bin. */
  readonly genuine: number;
  readonly impostor: number;
}

export function histogram({ genuine, impostor }: ErrorRates): Bin[] {
  const ends = [genuine.finite(), impostor.finite()].flatMap((scores) => [scores[0], scores[scores.length - 1]]);
  const [low, high] = [Math.min, Math.max].map((extreme) => extreme(...ends.filter(Number.isFinite)));
  if (low > high) return [];
  const width = (high - low || 1) / HISTOGRAM_BINS;
  return Array.from({ length: HISTOGRAM_BINS }, (_, bin) => {
    const [from, to] = [low + bin * width, low + (bin + 1) * width];
    const share = (scores: Distribution): number =>
      ((bin === HISTOGRAM_BINS - 1 ? scores.total : scores.below(to)) - scores.below(from)) / scores.total || 0;
    return { from, to, genuine: share(genuine), impostor: share(impostor) };
  });
}
