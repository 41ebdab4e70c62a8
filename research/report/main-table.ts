// The report's main table, as figures. The page, the terminal and the CSV, Markdown and LaTeX files all show this one.
import { distinct } from '../datasets/labels.js';
import type { Estimated, Interval } from '../evaluation/statistics/intervals.js';
import type { Metrics, SystemMetrics } from '../evaluation/metrics.js';
import { REPORTED_FMRS, type Verification } from '../evaluation/figures/verification.js';
import { area, countText, NO_FIGURE, percent, rangeText, signed, smallNumber } from './format.js';

export interface Cell {
  readonly value: number;
  readonly interval?: Interval | null;
  /** Over repeated splits. */
  readonly deviation?: number;
  readonly counts?: readonly [part: number, total: number];
}

type Format = (value: number) => string;

/** Figures by their keys, which name them in table.csv, and under `differences` and `repeats` in metrics.json. */
type Column = Readonly<Record<string, Cell | null | undefined>>;

/** The rows of a table, by the same keys. */
type Headings = Readonly<Record<string, string>>;

export interface FigureTable {
  readonly kind: 'main' | 'differences' | 'repeats';
  readonly caption: string;
  readonly columns: readonly string[];
  readonly rows: readonly { key: string; heading: string; format: Format; cells: readonly (Cell | null)[] }[];
}

const atEachRate = (key: string, heading: string): Headings =>
  Object.fromEntries(REPORTED_FMRS.map((rate) => [`${key} ${rate}`, `${heading} ${percent(rate)}`]));

const atDefault = (...rates: string[]): Headings =>
  Object.fromEntries(
    rates.map((rate) => [`${rate}AtDefaultThreshold`, `${rate.toUpperCase()} at the default threshold`]),
  );

const COMPARISON_HEADINGS = { eer: 'EER', auc: 'AUC', ...atEachRate('fnmrAtFmr', 'FNMR at FMR') };
const PAIR_HEADINGS = { genuinePairs: 'Genuine pairs', impostorPairs: 'Impostor pairs' };
const REFUSAL_HEADINGS = {
  farAtEerThreshold: 'FAR at the EER threshold',
  frrAtEerThreshold: 'FRR at the EER threshold',
  eerWithRefusals: 'EER with refusals',
  ...atEachRate('frrAtFar', 'FRR at FAR'),
};

/** The figures that are no percentages. */
const FORMATS: Partial<Record<string, Format>> = { auc: area, genuinePairs: countText, impostorPairs: countText };

export const shareOf = (part: number, total: number): Cell => ({ value: part / total, counts: [part, total] });

export function cellOf<Name extends string>(
  found: Estimated<NoInfer<Name>>,
  name: Name,
  counts?: Cell['counts'],
): Cell {
  return { value: found[name], interval: found.intervals[name], counts };
}

function verificationColumn(found: Verification): Column {
  const { fnmrAtFmr, withRefusals, pairs } = found;
  return {
    eer: cellOf(found, 'eer'),
    auc: cellOf(found, 'auc'),
    farAtEerThreshold: cellOf(withRefusals, 'far'),
    frrAtEerThreshold: cellOf(withRefusals, 'frr'),
    eerWithRefusals: cellOf(withRefusals, 'eer'),
    genuinePairs: { value: pairs.genuine },
    impostorPairs: { value: pairs.impostor },
    ...Object.fromEntries(fnmrAtFmr.map((at) => [`fnmrAtFmr ${at.fmr}`, { ...at, value: at.fnmr }])),
    ...Object.fromEntries(withRefusals.frrAtFar.map((at) => [`frrAtFar ${at.far}`, { ...at, value: at.frr }])),
  };
}

function systemColumn(system: SystemMetrics): Column {
  const { atDefaultThreshold: at, pairs, comparedPairs, conditions, identification } = system;
  const { probes, references } = system.failureToAcquire;
  return {
    ...verificationColumn(system),
    failureToAcquire: shareOf(probes.refused, probes.total),
    failureToEnrol: references.refused > 0 ? shareOf(references.refused, references.total) : null,
    fmrAtDefaultThreshold: at && cellOf(at, 'fmr', [at.falseMatches, comparedPairs.impostor]),
    fnmrAtDefaultThreshold: at && cellOf(at, 'fnmr', [at.falseNonMatches, comparedPairs.genuine]),
    farAtDefaultThreshold: at && cellOf(at, 'far', [at.falseMatches, pairs.impostor]),
    frrAtDefaultThreshold: at && cellOf(at, 'frr', [at.misses, pairs.genuine]),
    rank1: identification && cellOf(identification, 'rank1'),
    ...Object.fromEntries(conditions.map((part) => [`eer ${part.condition}`, cellOf(part, 'eer')])),
  };
}

function splitsColumn({ repeats }: SystemMetrics): Column {
  const spreads = Object.entries(repeats?.figures ?? {});
  return Object.fromEntries(spreads.map(([key, { mean, deviation }]) => [key, { value: mean, deviation }]));
}

const hasRefusals = ({ pairs, comparedPairs }: Verification): boolean =>
  pairs.genuine + pairs.impostor > comparedPairs.genuine + comparedPairs.impostor;

/** Where nothing was refused, FAR and FRR are FMR and FNMR, and each is shown once. */
function headingsOf(systems: readonly SystemMetrics[], forPaper: boolean): Headings {
  const conditions = systems.flatMap((system) => system.conditions);
  const withRefused = systems.some(hasRefusals) && { ...REFUSAL_HEADINGS, ...atDefault('fmr', 'fnmr') };
  return {
    failureToAcquire: 'Failure to acquire',
    failureToEnrol: 'Failure to enrol',
    ...COMPARISON_HEADINGS,
    ...(!forPaper && { ...withRefused, ...atDefault('far', 'frr') }),
    ...Object.fromEntries(conditions.map(({ condition }) => [`eer ${condition}`, `EER, ${condition}`])),
    rank1: 'Rank-1 identification rate',
    ...(!forPaper && PAIR_HEADINGS),
  };
}

/** Rows that no column can fill are dropped. */
function rowsOf(headings: Headings, columns: readonly Column[]): FigureTable['rows'] {
  return Object.entries(headings).flatMap(([key, heading]) => {
    const cells = columns.map(({ [key]: cell }) => (cell && Number.isFinite(cell.value) ? cell : null));
    return cells.some(Boolean) ? { key, heading, format: FORMATS[key] ?? percent, cells } : [];
  });
}

/** The figures that each of a system's conditions has. */
export function conditionRows(conditions: readonly Verification[]): FigureTable['rows'] {
  const headings = { ...COMPARISON_HEADINGS, ...(conditions.some(hasRefusals) && REFUSAL_HEADINGS), ...PAIR_HEADINGS };
  return rowsOf(headings, conditions.map(verificationColumn));
}

const withIntervals = (rows: FigureTable['rows'], method: string): string =>
  rows.some(({ cells }) => cells.some((cell) => cell?.interval))
    ? `, with 95% intervals from a ${method} over people`
    : '';

/** A paper's table has no rows of counts, so its caption gives them. */
function mainCaption(systems: readonly SystemMetrics[], rows: FigureTable['rows'], forPaper: boolean): string {
  const sizes = distinct(
    systems.map(({ pairs }) => `${countText(pairs.genuine)} genuine and ${countText(pairs.impostor)} impostor pairs`),
  );
  const start = `Error rates${forPaper ? ` on ${sizes.join(', or ')}` : ''}${withIntervals(rows, 'bootstrap')}.`;
  if (!systems.some(hasRefusals))
    return `${start} No capture was refused${forPaper ? '' : ', so FAR and FRR equal FMR and FNMR'}.`;
  return `${start} EER, AUC, FMR and FNMR are over completed comparisons${forPaper ? '' : '; FAR and FRR count refused captures'}.`;
}

/** An area's four decimals would hide a difference or a deviation. */
const finer = (format: Format): Format => (format === area ? smallNumber : format);

/** The main table, and where there are any, the differences between systems and the means over splits. */
export function mainTables(metrics: Metrics, { forPaper = false } = {}): FigureTable[] {
  const { systems = [metrics], differences = [] } = metrics;
  const headings = headingsOf(systems, forPaper);
  const mainRows = rowsOf(headings, systems.map(systemColumn));
  const changes = differences.map(({ figures }) => figures);
  const differenceRows = rowsOf(headings, changes).map((row) => ({ ...row, format: signed(finer(row.format)) }));
  const repeated = systems.filter(({ repeats }) => repeats);
  const tables: FigureTable[] = [
    {
      kind: 'main',
      caption: mainCaption(systems, mainRows, forPaper),
      columns: systems.map(({ name }) => name),
      rows: mainRows,
    },
    {
      kind: 'differences',
      caption: `Differences${withIntervals(differenceRows, 'paired bootstrap')}.`,
      columns: differences.map(({ system, against }) => `${system} − ${against}`),
      rows: differenceRows,
    },
    {
      kind: 'repeats',
      caption: `Mean and standard deviation over ${distinct(repeated.map(({ repeats }) => repeats?.seeds.length)).join(' or ')} random splits of the people.`,
      columns: repeated.map(({ name }) => name),
      rows: rowsOf(headings, repeated.map(splitsColumn)),
    },
  ];
  return tables.filter(({ rows }) => rows.length > 0);
}

/** A cell's figure, and what qualifies it: its interval and its counts. */
export function cellText(cell: Cell, format: Format = percent): { figure: string; notes: string[] } {
  const { value, interval, deviation, counts } = cell;
  const spread = deviation === undefined ? '' : ` ± ${finer(format)(deviation)}`;
  const notes = [interval && rangeText(interval, format), counts?.map(countText).join(' of ')];
  return { figure: format(value) + spread, notes: notes.filter((note) => typeof note === 'string') };
}

export function plainText(cell: Cell, format?: Format): string {
  const { figure, notes } = cellText(cell, format);
  return notes.length > 0 ? `${figure} (${notes.join('; ')})` : figure;
}

/** Each row's heading, and then its cells as `show` writes them. */
export function rowsAs<T>(rows: FigureTable['rows'], show: (cell: Cell, format?: Format) => T): (string | T)[][] {
  return rows.map((row) => [row.heading, ...row.cells.map((cell) => (cell ? show(cell, row.format) : NO_FIGURE))]);
}
