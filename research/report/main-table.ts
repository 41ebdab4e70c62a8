// The report's main table, as figures. The page, the terminal and the CSV, Markdown and LaTeX files all show this one.
import { distinct } from '../datasets/labels.js';
import type { Spread } from '../evaluation/figures/repeats.js';
import type { Interval } from '../evaluation/statistics/bootstrap.js';
import type { Difference, Metrics, SystemMetrics } from '../evaluation/metrics.js';
import type { Refusals } from '../evaluation/failures/refusals.js';
import { type NominalPoint, REPORTED_FMRS, type Verification } from '../evaluation/figures/verification.js';
import { area, countText, NO_FIGURE, percent, rangeText, signed, smallNumber } from './format.js';

export interface Cell {
  readonly value: number;
  readonly interval?: Interval | null;
  /** Over repeated splits. */
  readonly deviation?: number;
  readonly counts?: readonly [part: number, total: number];
}

type Format = (value: number) => string;

interface Figure<Of = SystemMetrics> {
  /** Its name in table.csv, and under `differences` and `repeats` in metrics.json. */
  readonly key: string;
  readonly heading: string;
  readonly of: (system: Of) => Cell | null | undefined;
  /** A percentage by default. */
  readonly format?: Format;
}

export interface FigureTable {
  readonly kind: 'main' | 'differences' | 'repeats';
  readonly caption: string;
  readonly columns: readonly string[];
  readonly rows: readonly (Omit<Figure, 'of'> & { readonly cells: readonly (Cell | null)[] })[];
}

const shareOf = ({ refused, total }: Refusals): Cell => ({ value: refused / total, counts: [refused, total] });

const COMPARISON_FIGURES: readonly Figure<Verification>[] = [
  { key: 'eer', heading: 'EER', of: ({ eer, intervals }) => ({ value: eer, interval: intervals.eer }) },
  { key: 'auc', heading: 'AUC', format: area, of: ({ auc, intervals }) => ({ value: auc, interval: intervals.auc }) },
  ...REPORTED_FMRS.map((fmr): Figure<Verification> => ({
    key: `fnmrAtFmr ${fmr}`,
    heading: `FNMR at FMR ${percent(fmr)}`,
    of: ({ fnmrAtFmr }) =>
      fnmrAtFmr.flatMap((at) => (at.fmr === fmr ? { value: at.fnmr, interval: at.interval } : []))[0],
  })),
];

const withRefusals = (key: string, heading: string, rate: 'eer' | 'far' | 'frr'): Figure<Verification> => ({
  key,
  heading,
  of: ({ withRefusals: found }) => ({ value: found[rate], interval: found.intervals[rate] }),
});

const REFUSAL_FIGURES: readonly Figure<Verification>[] = [
  withRefusals('farAtEerThreshold', 'FAR at the EER threshold', 'far'),
  withRefusals('frrAtEerThreshold', 'FRR at the EER threshold', 'frr'),
  withRefusals('eerWithRefusals', 'EER with refusals', 'eer'),
  ...REPORTED_FMRS.map((far): Figure<Verification> => ({
    key: `frrAtFar ${far}`,
    heading: `FRR at FAR ${percent(far)}`,
    of: ({ withRefusals: { frrAtFar } }) =>
      frrAtFar.flatMap((at) => (at.far === far ? { value: at.frr, interval: at.interval } : []))[0],
  })),
];

const PAIR_FIGURES = (['genuine', 'impostor'] as const).map((kind): Figure<Verification> => ({
  key: `${kind}Pairs`,
  heading: kind === 'genuine' ? 'Genuine pairs' : 'Impostor pairs',
  format: countText,
  of: ({ pairs }) => ({ value: pairs[kind] }),
}));

const hasRefusals = ({ pairs, comparedPairs }: Verification): boolean =>
  pairs.genuine + pairs.impostor > comparedPairs.genuine + comparedPairs.impostor;

const atDefault = (rate: keyof NominalPoint['intervals']): Figure => ({
  key: `${rate}AtDefaultThreshold`,
  heading: `${rate.toUpperCase()} at the default threshold`,
  of: ({ atDefaultThreshold: at, pairs, comparedPairs }) => {
    if (!at) return null;
    const counts = {
      fmr: [at.falseMatches, comparedPairs.impostor],
      fnmr: [at.falseNonMatches, comparedPairs.genuine],
      far: [at.falseMatches, pairs.impostor],
      frr: [at.misses, pairs.genuine],
    } as const;
    return { value: at[rate], interval: at.intervals[rate], counts: counts[rate] };
  },
});

/** Where nothing was refused, FAR and FRR are FMR and FNMR, and each is shown once. */
function figuresOf(systems: readonly SystemMetrics[], forPaper: boolean): Figure[] {
  const inFull = (figures: readonly Figure[]): readonly Figure[] => (forPaper ? [] : figures);
  const conditions = distinct(systems.flatMap((system) => system.conditions.map(({ condition }) => condition)));
  return [
    { key: 'failureToAcquire', heading: 'Failure to acquire', of: (one) => shareOf(one.failureToAcquire.probes) },
    {
      key: 'failureToEnrol',
      heading: 'Failure to enrol',
      of: ({ failureToAcquire: { references } }) => (references.refused > 0 ? shareOf(references) : null),
    },
    ...COMPARISON_FIGURES,
    ...inFull(systems.some(hasRefusals) ? [...REFUSAL_FIGURES, atDefault('fmr'), atDefault('fnmr')] : []),
    ...inFull([atDefault('far'), atDefault('frr')]),
    ...conditions.map((name): Figure => ({
      key: `eer ${name}`,
      heading: `EER, ${name}`,
      of: (one) =>
        one.conditions.flatMap((part) => (part.condition === name && COMPARISON_FIGURES[0].of(part)) || [])[0],
    })),
    {
      key: 'rank1',
      heading: 'Rank-1 identification rate',
      of: ({ identification: found }) => found && { value: found.rank1, interval: found.intervals.rank1 },
    },
    ...inFull(PAIR_FIGURES),
  ];
}

/** Rows that no column can fill are dropped. */
function rowsOf<Of>(columns: readonly Of[], figures: readonly Figure<Of>[]): FigureTable['rows'] {
  const known = (cell?: Cell | null): Cell | null => (cell && Number.isFinite(cell.value) ? cell : null);
  return figures
    .map(({ of, ...figure }) => ({ ...figure, cells: columns.map((column) => known(of(column))) }))
    .filter(({ cells }) => cells.some(Boolean));
}

/** The figures that each of a system's conditions has. */
export function conditionRows(conditions: readonly Verification[]): FigureTable['rows'] {
  const withRefused = conditions.some(hasRefusals) ? REFUSAL_FIGURES : [];
  return rowsOf(conditions, [...COMPARISON_FIGURES, ...withRefused, ...PAIR_FIGURES]);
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

function asDifference({ key, heading, format }: Figure): Figure<Difference> {
  return { key, heading, format: signed(format ? smallNumber : percent), of: ({ figures }) => figures[key] };
}

function overSplits(figure: Figure): Figure {
  const cellOf = (spread?: Spread): Cell | undefined => spread && { value: spread.mean, deviation: spread.deviation };
  return { ...figure, of: ({ repeats }) => cellOf(repeats?.figures[figure.key]) };
}

/** The main table, and where there are any, the differences between systems and the means over splits. */
export function mainTables(metrics: Metrics, { forPaper = false } = {}): FigureTable[] {
  const { systems = [metrics], differences = [] } = metrics;
  const figures = figuresOf(systems, forPaper);
  const mainRows = rowsOf(systems, figures);
  const differenceRows = rowsOf(differences, figures.map(asDifference));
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
      rows: rowsOf(repeated, figures.map(overSplits)),
    },
  ];
  return tables.filter(({ rows }) => rows.length > 0);
}

/** A cell's figure, and what qualifies it: its interval and its counts. */
export function cellText(cell: Cell, format: Format = percent): { figure: string; notes: string[] } {
  const { value, interval, deviation, counts } = cell;
  const spread = deviation === undefined ? '' : ` ± ${(format === area ? smallNumber : format)(deviation)}`;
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
