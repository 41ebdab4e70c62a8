// The tables of figures: one column a system, one row a figure.
import { counted } from '../datasets/summary.js';
import type { Interval } from '../evaluation/bootstrap.js';
import { area, countText, NO_FIGURE, percent, rangeText, scoreText } from '../evaluation/format.js';
import { type Identification, REPORTED_FPIRS } from '../evaluation/identification.js';
import type { SystemMetrics } from '../evaluation/metrics.js';
import { REPORTED_FMRS, type Verification } from '../evaluation/verification.js';
import { type Content, html, type Markup, table } from './html.js';

/** A row's heading and its cell for one column; null where that column has no such figure. */
export type Row<Column> = readonly [heading: Content, cell: (column: Column) => Content];

/** Rows that no column can fill are dropped. */
export function comparison<Column>(
  kind: 'figures' | 'text',
  columns: readonly Column[],
  nameOf: (column: Column) => string,
  rows: readonly Row<Column>[],
): Markup {
  const filled = rows
    .map(([heading, cell]) => ({ heading, cells: columns.map((column) => cell(column) ?? null) }))
    .filter(({ cells }) => cells.some((cell) => cell !== null))
    .map(({ heading, cells }) => [heading, ...cells.map((cell) => cell ?? NO_FIGURE)]);
  return table(kind, ['', ...columns.map(nameOf)], filled);
}

const noted = (figure: string, note: Content): Markup => html`<b>${figure}</b> <small>${note}</small>`;

const withInterval = (value: number, interval: Interval | null, format: (value: number) => string = percent): Markup =>
  noted(format(value), interval && rangeText(interval, format));

const outOf = (count: number, total: number): Markup =>
  noted(percent(count / total), `${countText(count)} of ${countText(total)}`);

const TOO_FEW = html`<small>too few trials</small>`;

function verificationRows(fmrs: readonly number[]): Row<Verification>[] {
  const fnmrRow = (fmr: number): Row<Verification> => [
    `FNMR at FMR ${percent(fmr)}`,
    ({ fnmrAtFmr }) => {
      const point = fnmrAtFmr.find((one) => one.fmr === fmr);
      return point ? withInterval(point.fnmr, point.interval) : TOO_FEW;
    },
  ];
  return [
    ['Equal error rate (EER)', ({ eer, intervals }) => withInterval(eer, intervals.eer)],
    ['Area under the ROC (AUC)', ({ auc, intervals }) => withInterval(auc, intervals.auc, area)],
    ...fmrs.map(fnmrRow),
    ['Genuine pairs', ({ pairs }) => countText(pairs.genuine)],
    ['Impostor pairs', ({ pairs }) => countText(pairs.impostor)],
  ];
}

export function verificationTable(systems: readonly SystemMetrics[]): Markup {
  const rows = verificationRows(REPORTED_FMRS);
  return comparison('figures', systems, ({ name }) => name, [
    ...rows.slice(0, -2),
    [
      'FMR at the default threshold',
      ({ atDefaultThreshold: at, pairs }) => at && outOf(at.falseMatches, pairs.impostor),
    ],
    ['FNMR at the default threshold', ({ atDefaultThreshold: at, pairs }) => at && outOf(at.misses, pairs.genuine)],
    ['Failure to acquire (FTAR)', ({ failureToAcquire, images }) => outOf(failureToAcquire.count, images)],
    ...rows.slice(-2),
    ['People, hands', ({ people, hands }) => `${countText(people)}, ${countText(hands)}`],
  ]);
}

export function promiseTable({ promisedFmr, pairs, run }: SystemMetrics): Markup {
  const rows = promisedFmr.map(({ promisedFmr, threshold, falseMatches, misses, fmr, fnmr, intervals }) => [
    html`${scoreText(threshold)} <small>${run && threshold > run.model.measuredUpTo && 'extrapolated'}</small>`,
    percent(promisedFmr),
    withInterval(fmr, intervals.fmr),
    countText(falseMatches),
    withInterval(fnmr, intervals.fnmr),
    countText(misses),
  ]);
  const head = ['Threshold', 'Promised FMR', 'Observed FMR', `False matches of ${countText(pairs.impostor)}`];
  return table('figures', [...head, 'FNMR', `Misses of ${countText(pairs.genuine)}`], rows);
}

export function conditionTable({ conditions }: SystemMetrics): Markup {
  const fmrs = REPORTED_FMRS.filter((fmr) => conditions.some((one) => one.fnmrAtFmr.some((at) => at.fmr === fmr)));
  return comparison('figures', conditions, ({ condition }) => condition, verificationRows(fmrs));
}

export function identificationTable(systems: readonly SystemMetrics[]): Markup {
  const fnirRow = (fpir: number): Row<Identification> => [
    `FNIR at FPIR ${percent(fpir)}`,
    ({ fnirAtFpir }) => {
      const point = fnirAtFpir.find((one) => one.fpir === fpir);
      return point ? withInterval(point.fnir, point.interval) : TOO_FEW;
    },
  ];
  const rows: Row<Identification>[] = [
    ['Rank-1 identification rate', ({ rank1, intervals }) => withInterval(rank1, intervals.rank1)],
    [
      'Shortlist recall',
      ({ shortlistRecall }) => (shortlistRecall === null ? null : noted(percent(shortlistRecall), '')),
    ],
    ...REPORTED_FPIRS.map(fnirRow),
    [
      'FPIR at the default threshold',
      ({ atDefaultThreshold: at, searches }) => at && outOf(at.falsePositives, searches.nonMated),
    ],
    ['FNIR at the default threshold', ({ atDefaultThreshold: at, searches }) => at && outOf(at.misses, searches.mated)],
    ['Gallery', ({ gallery }) => `${counted(gallery.hands, 'hand')}, ${counted(gallery.images, 'image')}`],
    ['Mated, non-mated searches', ({ searches }) => `${countText(searches.mated)}, ${countText(searches.nonMated)}`],
    ['Search', ({ search }) => (search === 'index' ? 'through the index' : 'exhaustive')],
  ];
  const bySystem = rows.map(([heading, cell]): Row<SystemMetrics> => [
    heading,
    (one) => one.identification && cell(one.identification),
  ]);
  return comparison('figures', systems, ({ name }) => name, bySystem);
}
