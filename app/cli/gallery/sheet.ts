/** What a staff sheet says about each subject's record, for `enroll --from` and `update --from`. */
import { isDeepStrictEqual } from 'node:util';
import { likenessOf } from '../../../db/names.js';
import { groupBy } from '../../../src/util/group-by.js';
import { ACCESS_FIELD, listItems } from '../../../db/texts.js';
import type { SubjectChanges } from '../../../enroll/record.js';
import { endDate, startDate } from '../../../gallery/dates.js';
import { MAX_LIST_BYTES } from '../../../research/datasets/manifest.js';
import { atLine, columnsOf, scanTable, type TableFormat } from '../../../research/datasets/table.js';
import { MANIFEST_COLUMNS } from '../../../research/datasets/types.js';
import { InputError } from '../../../src/util/errors.js';
import { note, oneLine } from '../output.js';
import { dateReader, intact, readCards, readDetail, readGroups, readSuspended } from './sheet-cells.js';

/** The fields of a record that decide on access: the role of each one's column, and how a cell of it is read. */
const ACCESS = [
  { field: 'groups', role: 'group', reader: readGroups },
  { field: 'cards', role: 'card', reader: readCards },
  { field: 'starts', role: 'starts', reader: dateReader(startDate()) },
  { field: 'until', role: 'until', reader: dateReader(endDate()) },
  { field: 'suspended', role: 'suspended', reader: readSuspended },
] as const;

export const ACCESS_COLUMNS = ACCESS.map(({ role }) => role);

const PLURALS: Record<string, string> = { group: 'groups', card: 'cards' };

const ROLES: readonly string[] = [...MANIFEST_COLUMNS, ...ACCESS_COLUMNS];

export interface SheetFlags {
  /** The sheet's own heading for each role. An empty one means that no column has that role. */
  readonly column?: Record<string, string>;
  readonly detailColumn?: string[];
}

export interface SheetRow {
  readonly line: number;
  readonly subject: string;
  readonly changes: SubjectChanges<Date>;
  /** Why the row cannot be read. */
  readonly fault?: string;
}

export interface Sheet {
  readonly rows: SheetRow[];
  /** The headings that were not read, if there are any. */
  readonly ignoredColumns?: string[];
}

interface Header {
  readonly headings: readonly string[];
  /** The column of each role, or −1. */
  readonly columns: Record<string, number>;
  /** Each detail's name and column. */
  readonly details: [string, number][];
  readonly ignored: string[];
}

type CellReader = (heading: string, cell: string) => unknown;

export function refuseUnknownRoles({ column = {} }: SheetFlags): void {
  const unknown = Object.keys(column).find((role) => !ROLES.includes(role));
  if (unknown === undefined) return;
  throw new InputError(`--column takes ${ROLES.join(', ')}, not "${unknown}". For a detail, use --detail-column.`);
}

function columnOf(headings: readonly string[], role: string, { column = {} }: SheetFlags): number {
  const names = role in column ? [column[role]].filter(Boolean) : [role, PLURALS[role] ?? role];
  const [first = -1, second] = [...headings.keys()].filter((at) => columnsOf([headings[at]], names).includes(0));
  if (second !== undefined) throw new InputError(`there are two columns named ${headings[first]}`);
  if (first < 0 && column[role]) throw new InputError(`there is no column named "${column[role]}"`);
  return first;
}

/** `text` is a heading, or else `name=heading`. */
function detailColumn(headings: readonly string[], text: string, unused: readonly string[]): [string, number] {
  const [name, heading = name] = columnsOf(headings, [text])[0] >= 0 ? [text] : text.split(/=(.*)/s);
  if (ACCESS_FIELD.test(name)) {
    throw new InputError(
      `a detail is only a text, and one named "${name}" would look like the real field; ` +
        'leave out that --detail-column, since the columns group, starts, until and suspended are applied without it',
    );
  }
  const [column] = columnsOf(headings, [heading]);
  if (column >= 0) return [name, column];
  throw new InputError(`there is no column "${heading}". The further ones are: ${unused.join(', ') || 'none'}`);
}

function readHeader(headings: readonly string[], flags: SheetFlags): Header {
  const columns = Object.fromEntries(ROLES.map((role) => [role, columnOf(headings, role, flags)]));
  const unusedBy = (used: readonly number[]): string[] => headings.filter((text, at) => text && !used.includes(at));
  const ofRoles = Object.values(columns);
  const details = (flags.detailColumn ?? []).map((text) => detailColumn(headings, text, unusedBy(ofRoles)));
  // Where subjects are named after their cards, the old number must not go on working after a rename.
  const isTaken = [columns.subject, ...details.map(([, column]) => column)].includes(columns.card);
  if (isTaken && !flags.column?.card) columns.card = -1;
  return { headings, columns, details, ignored: unusedBy([...ofRoles, ...details.map(([, column]) => column)]) };
}

/** Groups are the same in any order and spelling. */
function isSame(field: string, a: unknown, b: unknown): boolean {
  const plain = (value: unknown): unknown =>
    field === 'groups' ? new Set((value as string[]).flatMap(listItems).map(likenessOf)) : value;
  return isDeepStrictEqual(plain(a), plain(b));
}

/** `given` is what the command's options say. A cell that says otherwise would undo them, or they it, unnoticed. */
function readRow(header: Header, given: SubjectChanges, cells: readonly string[], line: number): SheetRow {
  const { headings, columns, details } = header;
  function entry(field: string, column: number, reader: CellReader, option: unknown): [string, unknown][] {
    // An empty cell says nothing.
    if (!cells[column]) return [];
    const value = reader(headings[column], cells[column]);
    if (option === undefined || isSame(field, value, option)) return [[field, value]];
    throw new InputError(
      `${headings[column]} is "${cells[column]}", which contradicts the command's option; empty the cell, or leave the option out`,
    );
  }
  const subject = (cells[columns.subject] ?? '').normalize('NFC');
  try {
    if (cells.slice(headings.length).some(Boolean)) {
      throw new InputError('the row has more cells than the header; put quotes around a cell that holds the separator');
    }
    intact(headings[columns.subject], subject);
    const texts = details.flatMap(([name, column]) => entry(name, column, readDetail, given.details?.[name]));
    const access = ACCESS.flatMap(({ field, role, reader }) => entry(field, columns[role], reader, given[field]));
    const changes = { details: Object.fromEntries(texts), ...Object.fromEntries(access) } as SheetRow['changes'];
    return { line, subject, changes };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { line, subject, changes: {}, fault: error.message };
  }
}

/** A manifest's header is found as `readDataset` finds it, so that both read the same rows. */
function headerTests(kind: 'manifest' | 'records', flags: SheetFlags): TableFormat['starts'] {
  const headingOf = (role: string): string => flags.column?.[role] || role;
  const has = (cells: readonly string[], heading: string): boolean => columnsOf(cells, [heading])[0] >= 0;
  if (kind === 'manifest') return [(cells) => ['path', 'subject'].every((role) => has(cells, headingOf(role)))];
  const others = [...ACCESS_COLUMNS.map(headingOf), ...Object.values(PLURALS), ...(flags.detailColumn ?? [])];
  // Split at its spaces, a title such as "Subject and group list" would pass for the header.
  const hasSubject = (cells: readonly string[], delimiter: string): boolean =>
    delimiter !== ' ' && has(cells, headingOf('subject'));
  return [(cells, delimiter) => hasSubject(cells, delimiter) && others.some((other) => has(cells, other)), hasSubject];
}

export async function readSheet(
  file: string,
  kind: 'manifest' | 'records',
  flags: SheetFlags,
  given: SubjectChanges,
): Promise<Sheet> {
  refuseUnknownRoles(flags);
  const starts = headerTests(kind, flags);
  const expected = `header with the column ${flags.column?.subject || 'subject'}. Name another with --column subject=HEADING`;
  const rows: SheetRow[] = [];
  const ignored = new Set<string>();
  let header: Header | undefined;
  await scanTable(file, { expected, maxBytes: MAX_LIST_BYTES, starts }, (cells, line) => {
    const isComment = cells[0].startsWith('#') && !cells.slice(1).some(Boolean);
    if (!header || starts[0](cells, ',')) {
      header = atLine(file, line, () => readHeader(cells, flags));
      for (const heading of header.ignored) ignored.add(heading);
    } else if (!isComment) rows.push(readRow(header, given, cells, line));
  });
  if (ignored.size === 0) return { rows };
  note(
    `${oneLine(`Ignored columns: ${[...ignored].join(', ')}.`)} To apply one, give --column ROLE=HEADING, with ` +
      `the role ${ACCESS_COLUMNS.join(', ')}. --detail-column stores one as a text, which has no effect on who matches.`,
  );
  return { rows, ignoredColumns: [...ignored] };
}

/** By subject. Rows that say the same are kept once, so a subject with thousands of rows is still quick to check. */
export function statementsOf(rows: readonly SheetRow[]): Map<string, SheetRow[]> {
  const distinct = new Map(rows.toReversed().map((row) => [JSON.stringify({ ...row, line: 0 }), row]));
  const inOrder = [...distinct.values()].sort((a, b) => a.line - b.line);
  return groupBy(inOrder, ({ subject }) => subject);
}

/** The name of a detail in which two rows contradict each other, as those of two people with one name do. */
export function contradiction({ changes: a }: SheetRow, { changes: b }: SheetRow): string | undefined {
  const others = new Map(Object.entries(b.details ?? {}));
  return Object.entries(a.details ?? {}).find(([name, text]) => others.has(name) && others.get(name) !== text)?.[0];
}

/**
 * The groups, cards, dates and suspension that one person's rows state together. A restriction that stands in only one of
 * them must hold whichever are stored, so a row that cannot be read, or that disagrees, is a fault of them all.
 */
export function agreedAccess(rows: readonly SheetRow[]): Omit<SubjectChanges<Date>, 'details'> | { fault: string } {
  const faulty = rows.find(({ fault }) => fault);
  if (faulty) return { fault: `line ${faulty.line}, of the same subject, cannot be read` };
  const agreed = {};
  for (const { field } of ACCESS) {
    const [first, ...others] = rows.filter(({ changes }) => changes[field] !== undefined);
    const other = others.find(({ changes }) => !isSame(field, changes[field], first.changes[field]));
    if (other) return { fault: `lines ${first.line} and ${other.line} disagree about "${field}" for this subject` };
    if (first) Object.assign(agreed, { [field]: first.changes[field] });
  }
  return agreed;
}
