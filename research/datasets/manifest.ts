import { statSync } from 'node:fs';
import path from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { InputError } from '../../src/util/errors.js';
import { fileOf, type Labels, readLabels } from './labels.js';
import { atLine, columnsOf, formatRow, scanTable } from './table.js';
import { type Dataset, type DatasetOptions, type DatasetRow, type LeftOut, MANIFEST_COLUMNS } from './types.js';

/** Room for a few million rows, which are all held in memory. */
export const MAX_LIST_BYTES = 256 * 2 ** 20;

export function isFile(file: string): boolean {
  try {
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** The absolute path of an image that a list names, also where the list was written on Windows. */
export function locateImage(folder: string, key: string): string {
  if (key === '') throw new InputError('the path is empty');
  const found = [key, key.replaceAll('\\', '/')].map((name) => path.resolve(folder, name)).find(isFile);
  if (found === undefined) throw new InputError(`there is no file ${path.resolve(folder, key)}`);
  return found;
}

interface Header {
  readonly width: number;
  /** Where each of `MANIFEST_COLUMNS` stands, or −1. */
  readonly columns: readonly number[];
  readonly others: readonly (readonly [heading: string, column: number])[];
}

function readHeader(cells: readonly string[], headings: readonly string[]): Header {
  const columns = columnsOf(cells, headings);
  const missing = headings.find((heading, at) => columns[at] < 0 && heading !== MANIFEST_COLUMNS[at]);
  if (missing) throw new InputError(`there is no column named "${missing}"`);
  const others = cells.flatMap((cell, at) => (cell === '' || columns.includes(at) ? [] : [[cell, at] as const]));
  const otherHeadings = others.map(([heading]) => heading);
  const twice = headings.find((heading) => columnsOf(otherHeadings, [heading])[0] >= 0);
  if (twice) throw new InputError(`there are two columns named ${twice}`);
  return { width: cells.length, columns, others };
}

export async function readManifest(file: string, ownHeadings: DatasetOptions['columns'] = {}): Promise<Dataset> {
  const headings = MANIFEST_COLUMNS.map((name) => ownHeadings[name] ?? name);
  const required = headings.slice(0, 2);
  const isHeader = (cells: readonly string[]): boolean => !columnsOf(cells, required).includes(-1);
  const expected = `header with the columns ${required.join(' and ')}`;
  const rows: DatasetRow[] = [];
  const leftOut: LeftOut[] = [];
  const firstLines = new Map<string, number>();
  const otherColumns = new Set<string>();
  let header: Header;

  await scanTable(file, { expected, maxBytes: MAX_LIST_BYTES, starts: [isHeader] }, (cells, line) => {
    if (isHeader(cells)) {
      header = atLine(file, line, () => readHeader(cells, headings));
      for (const [heading] of header.others) otherColumns.add(heading);
      return;
    }
    const { width, columns, others } = header;
    if (cells[0].startsWith('#') && !cells.slice(1).some(Boolean)) return;
    const [key, subject, hand, session, condition] = columns.map((column) => cells[column] ?? '');
    try {
      if (cells.slice(width).some(Boolean)) {
        throw new InputError(
          'the row has more cells than the header; put quotes around a cell that holds the separator',
        );
      }
      const labels = readLabels({ subject, hand, session, condition });
      const row = { key, path: locateImage(path.dirname(file), key), ...labels, line };
      const first = firstLines.get(fileOf(row));
      if (first !== undefined) return void leftOut.push({ key, line, reason: `repeats line ${first}`, bad: false });
      firstLines.set(fileOf(row), line);
      const otherCells = Object.fromEntries(others.map(([heading, column]) => [heading, cells[column] ?? '']));
      rows.push(others.length > 0 ? { ...row, others: otherCells } : row);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      leftOut.push({ key, line, reason: error.message, bad: true });
    }
  });
  const dataset = { source: file, layout: 'manifest', rows, leftOut };
  return otherColumns.size > 0 ? { ...dataset, otherColumns: [...otherColumns] } : dataset;
}

export type ManifestEntry = Pick<DatasetRow, 'path' | 'subject'> & Partial<Labels>;

/** Absolute paths are written relative to the manifest, so that the folder can be moved; others as they are. */
export async function writeManifest(file: string, entries: readonly ManifestEntry[]): Promise<void> {
  const columns = MANIFEST_COLUMNS.filter((name) => name !== 'condition' || entries.some((entry) => entry.condition));
  const rows = entries.map((entry) => {
    const relative = path.isAbsolute(entry.path) ? path.relative(path.dirname(file), entry.path) : entry.path;
    const cells = { ...entry, path: relative.replaceAll(path.sep, '/') };
    return columns.map((name) => cells[name] ?? '');
  });
  await writeFileAtomic(file, [columns, ...rows].map((cells) => `${formatRow(cells)}\n`).join(''));
}
