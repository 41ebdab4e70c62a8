// The page's tables of figures: one column per system, one row per figure.
import { counted } from '../datasets/summary.js';
import { type Identification, REPORTED_FPIRS } from '../evaluation/figures/identification.js';
import type { SystemMetrics } from '../evaluation/metrics.js';
import { countText, NO_FIGURE, percent, scoreText } from './format.js';
import { type Content, html, type Markup, table } from './html.js';
import { type Cell, cellOf, cellText, type FigureTable, rowsAs, shareOf } from './main-table.js';

function noted(cell: Cell, format?: (value: number) => string): Markup {
  const { figure, notes } = cellText(cell, format);
  return html`<b>${figure}</b>
    ${notes.map((note, at) => html`<small>${note}${at + 1 < notes.length && ';'}</small> `)}`;
}

const TOO_FEW = html`<small>too few trials</small>`;

export function figureTable({ columns, rows }: Pick<FigureTable, 'columns' | 'rows'>): Markup {
  return table('figures', ['', ...columns], rowsAs(rows, noted));
}

export function nominalTable({ promisedFmr, comparedPairs, run }: SystemMetrics): Markup {
  const measured = run?.model.measuredUpTo ?? Infinity;
  const rows = promisedFmr.map((point) => [
    html`${scoreText(point.threshold)} <small>${point.threshold > measured && 'extrapolated'}</small>`,
    percent(point.promisedFmr),
    noted(cellOf(point, 'fmr')),
    countText(point.falseMatches),
    noted(cellOf(point, 'fnmr')),
    noted(cellOf(point, 'frr')),
  ]);
  const falseMatches = `False matches of ${countText(comparedPairs.impostor)}`;
  return table('figures', ['Threshold', 'Nominal FMR', 'Observed FMR', falseMatches, 'FNMR', 'FRR'], rows);
}

export function recallTable({ projectedRecall }: SystemMetrics): Markup {
  const [{ keeps }] = projectedRecall;
  const cell = (value: number | null): Markup => (value === null ? TOO_FEW : noted({ value }));
  const stages = [`After the index, which keeps ${keeps.index}`, `After the ranking, which keeps ${keeps.shortlist}`];
  const rows = projectedRecall
    .filter(({ index }) => index !== null)
    .map(({ hands, index, shortlist }) => [countText(hands), cell(index), cell(shortlist)]);
  return table('figures', ['Hands in the gallery', ...stages], rows);
}

/** One system's cells by their headings; null where it has no such figure. */
function searchCells(found: Identification): Record<string, Content> {
  const { shortlistRecall, fnirAtFpir, atDefaultThreshold: at, searches, gallery } = found;
  const fnirs = REPORTED_FPIRS.map((fpir) => {
    const point = fnirAtFpir.find((one) => one.fpir === fpir);
    return [`FNIR at FPIR ${percent(fpir)}`, point ? noted({ ...point, value: point.fnir }) : TOO_FEW];
  });
  return {
    'Rank-1 identification rate': noted(cellOf(found, 'rank1')),
    'Shortlist recall in this gallery': shortlistRecall === null ? null : noted({ value: shortlistRecall }),
    ...Object.fromEntries(fnirs),
    'FPIR at the default threshold': at && noted(shareOf(at.falsePositives, searches.nonMated)),
    'FNIR at the default threshold': at && noted(shareOf(at.misses, searches.mated)),
    Gallery: `${counted(gallery.hands, 'hand')}, ${counted(gallery.images, 'image')}`,
    'Mated, non-mated searches': `${countText(searches.mated)}, ${countText(searches.nonMated)}`,
    Search: found.search === 'index' ? 'through the index' : 'exhaustive',
  };
}

export function identificationTable(systems: readonly SystemMetrics[]): Markup {
  const columns = systems.map(({ identification }) => identification && searchCells(identification));
  const rows = Object.keys(columns.find(Boolean) ?? {})
    .filter((heading) => columns.some((cells) => cells?.[heading]))
    .map((heading) => [heading, ...columns.map((cells) => cells?.[heading] ?? NO_FIGURE)]);
  return table('figures', ['', ...systems.map(({ name }) => name)], rows);
}
