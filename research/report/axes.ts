import { probit } from 'simple-statistics';
import { percent } from './format.js';

/** Places values along one side of a plot. */
export interface Axis {
  readonly label: string;
  place(value: number): number;
  /** The ends, as places. */
  readonly domain: readonly [number, number];
  /** Labels by place; left out, the plotting library chooses. */
  readonly ticks?: ReadonlyMap<number, string>;
}

const SUPERSCRIPTS = '⁰¹²³⁴⁵⁶⁷⁸⁹';

function power(rate: number): string {
  const exponent = Math.round(-Math.log10(rate));
  return exponent === 0 ? '1' : `10⁻${String(exponent).replace(/\d/g, (digit) => SUPERSCRIPTS[Number(digit)])}`;
}

/** The powers of ten from just below one error in `trials` up to 1. */
function decades(trials: number): number[] {
  const count = Math.max(2, Math.ceil(Math.log10(Math.max(1, trials))));
  return Array.from({ length: count + 1 }, (_, at) => Number(`1e${at - count}`));
}

/** Neither scale has a place for zero, so it gets a tick of its own, this share of the axis below the least rate. */
const ZERO_GAP = 0.13;

/** The share of an axis that one label takes up. Ticks that are closer go without. */
const LABEL_GAP = 0.08;

function rateAxis(
  label: string,
  scale: (rate: number) => number,
  rates: number[],
  text: (rate: number) => string,
): Axis {
  const [least, most] = [rates[0], rates[rates.length - 1]];
  const zero = scale(least) - ZERO_GAP * (scale(most) - scale(least));
  const place = (rate: number): number => (rate <= 0 ? zero : Math.max(zero, scale(rate)));
  const ticks = new Map([[zero, '0']]);
  let labelled = zero;
  for (const rate of rates) {
    const hasRoom = place(rate) - labelled >= LABEL_GAP * (scale(most) - zero);
    ticks.set(place(rate), hasRoom ? text(rate) : '');
    if (hasRoom) labelled = place(rate);
  }
  return { label, place, domain: [zero, scale(most)], ticks };
}

export function logAxis(label: string, trials: number): Axis {
  return rateAxis(label, Math.log10, decades(trials), power);
}

/** The scale of a DET plot, on which normally distributed scores give a straight line. */
export function deviateAxis(label: string, trials: number, highest: number): Axis {
  const text = (rate: number): string => (rate < 0.2 ? power(rate) : String(rate));
  const upper = highest > 0.4 ? [0.5, 0.9] : highest > 0.03 ? [0.5] : [];
  // A rate of 1 lies at infinity, and must land beyond the end of the axis.
  const deviate = (rate: number): number => probit(Math.min(rate, 1 - 1e-9));
  return rateAxis(label, deviate, [...decades(trials).slice(0, -1), ...upper], text);
}

export function linearAxis(label: string, low: number, high: number, ticks?: ReadonlyMap<number, string>): Axis {
  return { label, place: (value) => value, domain: [low, high], ticks };
}

const ROUND_SPANS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5];

/** From 0%, to the nearest round figure that leaves `highest` in view. */
export function shareAxis(label: string, highest: number): Axis {
  const span = ROUND_SPANS.find((span) => span >= highest) ?? 1;
  const rates = [0, 1, 2, 3, 4, 5].map((step) => (span * step) / 5);
  return linearAxis(label, 0, span, new Map(rates.map((rate) => [rate, percent(rate)])));
}

/** Up to 100%, from the nearest round figure that leaves `lowest` in view. */
export function successAxis(label: string, lowest: number): Axis {
  const span = ROUND_SPANS.find((span) => 1 - span < lowest) ?? 1;
  const rates = [5, 4, 3, 2, 1, 0].map((step) => Number((1 - (span * step) / 5).toFixed(6)));
  return linearAxis(label, rates[0], 1, new Map(rates.map((rate) => [rate, percent(rate)])));
}
