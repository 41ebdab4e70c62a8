// Each plot of the report. It has no series where the scores give nothing to draw.
import type { Analysis } from '../evaluation/figures/analysis.js';
import { CONFIDENCE } from '../evaluation/statistics/bootstrap.js';
import type { Point } from '../evaluation/statistics/curves.js';
import { errorThresholdOf } from '../evaluation/failures/errors.js';
import { area, numbered, percent, scoreText } from './format.js';
import type { Identification } from '../evaluation/figures/identification.js';
import type { SystemMetrics } from '../evaluation/metrics.js';
import type { PairCounts, Verification } from '../evaluation/figures/verification.js';
import { type Axis, deviateAxis, linearAxis, logAxis, shareAxis, successAxis } from './axes.js';
import { type Chart, GUIDE_PEN, pen, type Series } from './chart.js';
import { html } from './html.js';

const BAND = `The band is the ${percent(CONFIDENCE)} interval.`;
const FMR = 'False match rate (FMR)';
const FNMR = 'False non-match rate (FNMR)';

const most = <T>(items: readonly T[], value: (item: T) => number): number => Math.max(...items.map(value));

/** Keeps each system's pen the same in every plot, also where an earlier system has nothing to draw. */
function seriesOf<T>(items: readonly T[], draw: (item: T) => Omit<Series, 'pen'> | null): Series[] {
  return items.flatMap((item, at) => {
    const series = draw(item);
    return series?.line?.length ? [{ ...series, pen: pen(at) }] : [];
  });
}

const guide = (label: string, ...line: Point[]): Series => ({ label, pen: GUIDE_PEN, line });

const mostPairs = (figures: readonly Verification[], kind: keyof PairCounts): number =>
  most(figures, ({ comparedPairs }) => comparedPairs[kind]);

const metricsOf = (systems: readonly Analysis[]): SystemMetrics[] => systems.map(({ metrics }) => metrics);

/** The FNMR where false matches end, or at one false match in 10,000 if the curve goes on. */
const worstFnmr = (curve: readonly Point[]): number => curve.find(([fmr]) => fmr <= 1e-4)?.[1] ?? 0;

function detAxes(figures: readonly Verification[], series: readonly Series[]): { x: Axis; y: Axis } {
  const highest = most(series, ({ line = [] }) => worstFnmr(line));
  return {
    x: deviateAxis(FMR, mostPairs(figures, 'impostor'), highest),
    y: deviateAxis(FNMR, mostPairs(figures, 'genuine'), highest),
  };
}

export function rocPlot(systems: readonly Analysis[]): Chart {
  const series = seriesOf(systems, ({ metrics, curve }) => ({
    label: `${metrics.name}, AUC ${area(metrics.auc)}`,
    line: curve.map(([fmr, fnmr]) => [fmr, 1 - fnmr]),
  }));
  const x = logAxis(FMR, mostPairs(metricsOf(systems), 'impostor'));
  const y = successAxis('True match rate (1 − FNMR)', 1 - most(systems, ({ curve }) => worstFnmr(curve)));
  const caption = 'Higher is better. The AUC is that of the whole curve on linear axes.';
  return { name: 'roc', title: 'Receiver operating characteristic', caption, x, y, series };
}

export function detPlot(systems: readonly Analysis[]): Chart {
  const series = seriesOf(systems, ({ metrics, curve, band }) => ({
    label: `${metrics.name}, EER ${percent(metrics.eer)}`,
    line: curve,
    // Several systems' bands would hide each other; their intervals are in the table.
    band: systems.length === 1 ? band.map(({ fmr, interval }) => [fmr, interval]) : [],
  }));
  const hasBand = systems.length === 1 && systems[0].band.some(({ interval }) => interval);
  const caption = `Normal-deviate axes; lower is better. ${hasBand ? BAND : ''}`;
  return { name: 'det', title: 'Detection error trade-off', caption, ...detAxes(metricsOf(systems), series), series };
}

export function conditionPlot({ name, conditions }: SystemMetrics, system: number, caption: string): Chart {
  const series = seriesOf(conditions, (one) => ({
    label: `${one.condition}, EER ${percent(one.eer)}`,
    line: one.curve,
  }));
  const title = `Detection error trade-off by condition: ${name}`;
  return { name: numbered('conditions', system), title, caption, ...detAxes(conditions, series), series };
}

export function histogramPlot({ metrics, histogram }: Analysis, system: number): Chart | null {
  if (histogram.length === 0) return null;
  const threshold = errorThresholdOf(metrics);
  const ends = [histogram[0].from, histogram[histogram.length - 1].to, threshold].filter(Number.isFinite);
  const kinds = (['genuine', 'impostor'] as const).map((kind, at): Series => ({
    label: `${metrics.name}, ${kind} pairs`,
    pen: pen(at + 2),
    bars: histogram.filter((bin) => bin[kind] > 0).map((bin) => [bin.from, bin.to, bin[kind]]),
  }));
  const label = `${metrics.atDefaultThreshold ? 'Default' : 'Equal-error'} threshold, ${scoreText(threshold)}`;
  return {
    name: numbered('scores', system),
    title: `Score distributions: ${metrics.name}`,
    caption: 'Pairs with a refused capture have no score and are not drawn.',
    x: linearAxis('Comparison score', Math.min(...ends), Math.max(...ends)),
    y: logAxis('Share of pairs', Math.max(metrics.comparedPairs.genuine, metrics.comparedPairs.impostor)),
    series: Number.isFinite(threshold) ? [...kinds, guide(label, [threshold, 0], [threshold, 1])] : kinds,
  };
}

export function nominalPlot(systems: readonly Analysis[]): Chart {
  // Never short of the default threshold, however few the pairs.
  const trials = most(systems, ({ metrics }) =>
    Math.max(metrics.comparedPairs.impostor, 1 / (metrics.atDefaultThreshold?.promisedFmr ?? 1)),
  );
  const x = logAxis('Nominal FMR', trials);
  const least = 10 ** -Math.ceil(Math.log10(trials));
  const series = seriesOf(systems, ({ metrics, nominalPoints }) => {
    if (metrics.comparedPairs.impostor === 0) return null;
    const shown = nominalPoints.filter(({ promisedFmr }) => promisedFmr >= least * 0.99);
    return {
      label: metrics.name,
      line: shown.map(({ promisedFmr, fmr }) => [promisedFmr, fmr]),
      band: shown.map(({ promisedFmr, intervals }) => [promisedFmr, intervals.fmr]),
    };
  });
  const hasBand = systems.some(({ nominalPoints }) => nominalPoints.some(({ intervals }) => intervals.fmr));
  return {
    name: 'promised-fmr',
    title: 'Observed against nominal FMR',
    caption: html`A score <i>s</i> has the nominal FMR 10<sup>−<i>s</i>/10</sup>. It holds on and below the diagonal.
      ${hasBand && BAND}`,
    x: { ...x, domain: [x.place(least), x.domain[1]], ticks: new Map([...(x.ticks ?? [])].slice(1)) },
    y: logAxis('Observed FMR', trials),
    series: series.length > 0 ? [...series, guide('Observed equals nominal', [least, least], [1, 1])] : [],
  };
}

/** No site would discard more, and beyond it too few pairs are left for a steady rate. */
const MOST_DISCARDED = 0.5;

export function discardPlot(systems: readonly SystemMetrics[]): Chart {
  const series = seriesOf(systems, ({ name, errorVersusDiscard }) => {
    const shown = errorVersusDiscard.filter(({ discarded }) => discarded < MOST_DISCARDED);
    // Steps, since pairs of equal quality are discarded together.
    const line = shown.flatMap(({ discarded, fnmr }, at): Point[] => [
      [discarded, fnmr],
      [shown[at + 1]?.discarded ?? MOST_DISCARDED, fnmr],
    ]);
    return { label: name, line };
  });
  const x = shareAxis('Genuine pairs discarded, lowest quality first', MOST_DISCARDED);
  const highest = most(series, ({ line = [] }) => most(line, ([, fnmr]) => fnmr));
  const caption =
    'FNMR among the pairs that are kept (ISO/IEC 29794-1), at the default threshold, or at the equal-error threshold ' +
    'for uncalibrated scores. A pair has the lower of its two qualities. A steep fall means that quality predicts errors.';
  return { name: 'error-discard', title: 'Error versus discard', caption, x, y: shareAxis(FNMR, highest), series };
}

const mostSearches = (systems: readonly SystemMetrics[], value: (found: Identification) => number): number =>
  Math.max(...systems.flatMap(({ identification: found }) => (found?.searches.mated ? value(found) : [])));

export function cmcPlot(systems: readonly SystemMetrics[]): Chart {
  const series = seriesOf(systems, ({ name, identification }) => {
    if (!identification?.searches.mated) return null;
    const points = identification.cmc.map((rate, at): Point => [at + 1, rate]);
    return { label: `${name}, ${percent(identification.rank1)} at rank 1`, line: points, dots: points };
  });
  const last = mostSearches(systems, ({ cmc }) => cmc.length);
  const ranks = [1, 2, 3, 4, 5, 10, 15, 20].filter((rank) => rank <= last && (last <= 10 || rank === 1 || rank >= 5));
  const x = linearAxis('Rank', 1, last, new Map(ranks.map((rank) => [rank, String(rank)])));
  const y = successAxis('Identification rate', 1 - mostSearches(systems, ({ rank1 }) => 1 - rank1));
  const caption = 'Mated searches whose hand is returned within each rank. A tie goes to the impostor.';
  return { name: 'cmc', title: 'Cumulative match characteristic', caption, x, y, series };
}

export function openSetPlot(systems: readonly SystemMetrics[]): Chart {
  const series = seriesOf(systems, ({ name, identification }) => ({ label: name, line: identification?.curve }));
  const trials = (kind: 'mated' | 'nonMated'): number => mostSearches(systems, ({ searches }) => searches[kind]);
  const x = logAxis('False positive identification rate (FPIR)', trials('nonMated'));
  const y = logAxis('False negative identification rate (FNIR)', trials('mated'));
  const caption = 'A mated search succeeds if its hand comes first and reaches the threshold. Lower is better.';
  return { name: 'fnir-fpir', title: 'FNIR against FPIR', caption, x, y, series };
}
