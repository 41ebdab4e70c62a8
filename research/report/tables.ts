// The page's tables of figures: one column per system, one row per figure.
import { counted } from '../datasets/summary.js';
import type { Interval } from '../evaluation/statistics/bootstrap.js';
import { type Identification, REPORTED_FPIRS } from '../evaluation/figures/identification.js';
import type { SystemMetrics } from '../evaluation/metrics.js';
import { countText, NO_FIGURE, percent, scoreText } from './format.js';
import { type Content, html, type Markup, table } from './html.js';
import {
  type Cell,
  cellText,
  COMPARISON_FIGURES,
  type FigureTable,
  hasRefusals,
  PAIR_FIGURES,
  REFUSAL_FIGURES,
  rowsOf,
} from './main-table.js';

function noted(cell: Cell, format?: (value: number) => string): Markup {
  const { figure, notes } = cellText(cell, format);
  return html`<b>${figure}</b>
    ${notes.map((note, at) => html`<small>${note}${at + 1 < notes.length && ';'}</small> `)}`;
}

const withInterval = (value: number, interval: Interval | null): Markup => noted({ value, interval });

const outOf = (count: number, total: number): Markup => noted({ value: count / total, counts: [count, total] });

const TOO_FEW = html`<small>too few trials</small>`;

export function figureTable({ columns, rows }: Pick<FigureTable, 'columns' | 'rows'>): Markup {
  const body = rows.map(({ heading, format, cells }) => [
    heading,
    ...cells.map((cell) => (cell ? noted(cell, format) : NO_FIGURE)),
  ]);
  return table('figures', ['', ...columns], body);
}

export function nominalTable({ promisedFmr, comparedPairs, run }: SystemMetrics): Markup {
  const rows = promisedFmr.map(({ promisedFmr, threshold, falseMatches, fmr, fnmr, frr, intervals }) => [
    html`${scoreText(threshold)} <small>${run && threshold > run.model.measuredUpTo && 'extrapolated'}</small>`,
    percent(promisedFmr),
    withInterval(fmr, intervals.fmr),
    countText(falseMatches),
    withInterval(fnmr, intervals.fnmr),
    withInterval(frr, intervals.frr),
  ]);
  const falseMatches = `False matches of ${countText(comparedPairs.impostor)}`;
  return table('figures', ['Threshold', 'Nominal FMR', 'Observed FMR', falseMatches, 'FNMR', 'FRR'], rows);
}

export function conditionTable({ conditions }: SystemMetrics): Markup {
  const figures = [...COMPARISON_FIGURES, ...(conditions.some(hasRefusals) ? REFUSAL_FIGURES : []), ...PAIR_FIGURES];
  return figureTable({ columns: conditions.map(({ condition }) => condition), rows: rowsOf(conditions, figures) });
}

export function recallTable({ projectedRecall }: SystemMetrics): Markup {
  const [{ keeps }] = projectedRecall;
  const cell = (value: number | null): Markup => (value === null ? TOO_FEW : noted({ value }));
  return table(
    'figures',
    [
      'Hands in the gallery',
      `After the index, which keeps ${keeps.index}`,
      `After the ranking, which keeps ${keeps.shortlist}`,
    ],
    projectedRecall
      .filter(({ index }) => index !== null)
      .map(({ hands, index, shortlist }) => [countText(hands), cell(index), cell(shortlist)]),
  );
}

/** A row's heading and its cell for one system; null where that system has no such figure. */
type Row = readonly [heading: Content, cell: (found: Identification) => Content];

export function identificationTable(systems: readonly SystemMetrics[]): Markup {
  const fnirRow = (fpir: number): Row => [
    `FNIR at FPIR ${percent(fpir)}`,
    ({ fnirAtFpir }) => {
      const point = fnirAtFpir.find((one) => one.fpir === fpir);
      return point ? withInterval(point.fnir, point.interval) : TOO_FEW;
    },
  ];
  const rows: Row[] = [
    ['Rank-1 identification rate', ({ rank1, intervals }) => withInterval(rank1, intervals.rank1)],
    [
      'Shortlist recall in this gallery',
      ({ shortlistRecall }) => (shortlistRecall === null ? null : noted({ value: shortlistRecall })),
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
  const filled = rows
    .map(([heading, cell]) => ({
      heading,
      cells: systems.map((one) => one.identification && cell(one.identification)),
    }))
    .filter(({ cells }) => cells.some((cell) => cell !== null))
    .map(({ heading, cells }) => [heading, ...cells.map((cell) => cell ?? NO_FIGURE)]);
  return table('figures', ['', ...systems.map(({ name }) => name)], filled);
}
