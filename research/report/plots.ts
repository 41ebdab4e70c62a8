// Each plot of the report, or null where the scores give nothing to draw.
import type { Analysis } from '../evaluation/figures/analysis.js';
import type { Point } from '../evaluation/statistics/curves.js';
import { errorThresholdOf } from '../evaluation/failures/errors.js';
import { area, percent, scoreText } from './format.js';
import type { Identification } from '../evaluation/figures/identification.js';
import type { SystemMetrics } from '../evaluation/metrics.js';
import type { Verification } from '../evaluation/figures/verification.js';
import { type Axis, deviateAxis, linearAxis, logAxis, shareAxis, successAxis } from './axes.js';
import { type Chart, GUIDE_PEN, pen, type Series } from './chart.js';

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

const chartOf = (title: string, x: Axis, y: Axis, series: readonly Series[]): Chart | null =>
  series.length > 0 ? { title, x, y, series } : null;

/** The FNMR where false matches end, or at one false match in 10,000 if the curve goes on. */
const worstFnmr = (curve: readonly Point[]): number => curve.find(([fmr]) => fmr <= 1e-4)?.[1] ?? 0;

function detChart(title: string, figures: readonly Verification[], series: readonly Series[]): Chart | null {
  const highest = most(series, ({ line = [] }) => worstFnmr(line));
  const x = deviateAxis(
    FMR,
    most(figures, ({ comparedPairs }) => comparedPairs.impostor),
    highest,
  );
  const y = deviateAxis(
    FNMR,
    most(figures, ({ comparedPairs }) => comparedPairs.genuine),
    highest,
  );
  return chartOf(title, x, y, series);
}

export function rocPlot(systems: readonly Analysis[]): Chart | null {
  const series = seriesOf(systems, ({ metrics, curve }) => ({
    label: `${metrics.name}, AUC ${area(metrics.auc)}`,
    line: curve.map(([fmr, fnmr]) => [fmr, 1 - fnmr]),
  }));
  const x = logAxis(
    FMR,
    most(systems, ({ metrics }) => metrics.comparedPairs.impostor),
  );
  const y = successAxis('True match rate (1 − FNMR)', 1 - most(systems, ({ curve }) => worstFnmr(curve)));
  return chartOf('Receiver operating characteristic', x, y, series);
}

export function detPlot(systems: readonly Analysis[]): Chart | null {
  const series = seriesOf(systems, ({ metrics, curve, band }) => ({
    label: `${metrics.name}, EER ${percent(metrics.eer)}`,
    line: curve,
    // Several systems' bands would hide each other; their intervals are in the table.
    band: band.flatMap(({ fmr, interval }) => (interval && systems.length === 1 ? [[fmr, ...interval] as const] : [])),
  }));
  return detChart(
    'Detection error trade-off',
    systems.map(({ metrics }) => metrics),
    series,
  );
}

export function conditionPlot({ name, conditions }: SystemMetrics): Chart | null {
  const series = seriesOf(conditions, ({ condition, eer, curve }) => ({
    label: `${condition}, EER ${percent(eer)}`,
    line: curve,
  }));
  return detChart(`Detection error trade-off by condition: ${name}`, conditions, series);
}

export function histogramPlot({ metrics, histogram }: Analysis): Chart | null {
  if (histogram.length === 0) return null;
  const threshold = errorThresholdOf(metrics);
  const ends = [histogram[0].from, histogram[histogram.length - 1].to, threshold].filter(Number.isFinite);
  const kinds = (['genuine', 'impostor'] as const).map((kind, at): Series => ({
    label: `${metrics.name}, ${kind} pairs`,
    pen: pen(at + 2),
    bars: histogram.filter((bin) => bin[kind] > 0).map((bin) => [bin.from, bin.to, bin[kind]]),
  }));
  const label = `${metrics.atDefaultThreshold ? 'Default' : 'Equal-error'} threshold, ${scoreText(threshold)}`;
  const guide: Series = {
    label,
    pen: GUIDE_PEN,
    line: [
      [threshold, 0],
      [threshold, 1],
    ],
  };
  return {
    title: `Score distributions: ${metrics.name}`,
    x: linearAxis('Comparison score', Math.min(...ends), Math.max(...ends)),
    y: logAxis('Share of pairs', Math.max(metrics.comparedPairs.genuine, metrics.comparedPairs.impostor)),
    series: Number.isFinite(threshold) ? [...kinds, guide] : kinds,
  };
}

export function nominalPlot(systems: readonly Analysis[]): Chart | null {
  // Never short of the default threshold, however few the pairs.
  const trials = most(systems, ({ metrics }) =>
    Math.max(metrics.comparedPairs.impostor, 1 / (metrics.atDefaultThreshold?.promisedFmr ?? 1)),
  );
  const [x, y] = [logAxis('Nominal FMR', trials), logAxis('Observed FMR', trials)];
  const least = 10 ** -Math.ceil(Math.log10(trials));
  const series = seriesOf(systems, ({ metrics, nominalPoints }) => {
    const shown = nominalPoints.filter(
      ({ promisedFmr }) => promisedFmr >= least * 0.99 && metrics.comparedPairs.impostor > 0,
    );
    return {
      label: metrics.name,
      line: shown.map(({ promisedFmr, fmr }) => [promisedFmr, fmr]),
      band: shown.flatMap(({ promisedFmr, intervals }) =>
        intervals.fmr ? [[promisedFmr, ...intervals.fmr] as const] : [],
      ),
    };
  });
  const guide: Series = {
    label: 'Observed equals nominal',
    pen: GUIDE_PEN,
    line: [
      [least, least],
      [1, 1],
    ],
  };
  const nominal = {
    ...x,
    domain: [x.place(least), x.domain[1]] as const,
    ticks: new Map([...(x.ticks ?? [])].slice(1)),
  };
  return series.length > 0
    ? { title: 'Observed against nominal FMR', x: nominal, y, series: [...series, guide] }
    : null;
}

/** No site would discard more, and beyond it too few pairs are left for a steady rate. */
const MOST_DISCARDED = 0.5;

export function discardPlot(systems: readonly SystemMetrics[]): Chart | null {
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
  return chartOf('Error versus discard', x, shareAxis(FNMR, highest), series);
}

const searchesOf = (systems: readonly Analysis[]): Identification[] =>
  systems.flatMap(({ metrics }) => (metrics.identification?.searches.mated ? [metrics.identification] : []));

export function cmcPlot(systems: readonly Analysis[]): Chart | null {
  const series = seriesOf(systems, ({ metrics: { name, identification } }) => {
    if (!identification?.searches.mated) return null;
    const points = identification.cmc.map((rate, at): Point => [at + 1, rate]);
    return { label: `${name}, ${percent(identification.rank1)} at rank 1`, line: points, dots: points };
  });
  const last = most(searchesOf(systems), ({ cmc }) => cmc.length);
  const ranks = [1, 2, 3, 4, 5, 10, 15, 20].filter((rank) => rank <= last && (last <= 10 || rank === 1 || rank >= 5));
  const x = linearAxis('Rank', 1, last, new Map(ranks.map((rank) => [rank, String(rank)])));
  const y = successAxis('Identification rate', 1 - most(searchesOf(systems), ({ rank1 }) => 1 - rank1));
  return chartOf('Cumulative match characteristic', x, y, series);
}

export function openSetPlot(systems: readonly Analysis[]): Chart | null {
  const series = seriesOf(systems, ({ metrics }) => ({ label: metrics.name, line: metrics.identification?.curve }));
  const x = logAxis(
    'False positive identification rate (FPIR)',
    most(searchesOf(systems), ({ searches }) => searches.nonMated),
  );
  const y = logAxis(
    'False negative identification rate (FNIR)',
    most(searchesOf(systems), ({ searches }) => searches.mated),
  );
  return chartOf('FNIR against FPIR', x, y, series);
}
