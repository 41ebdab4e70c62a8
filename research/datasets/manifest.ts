import { statSync } from 'node:fs';
import path from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { InputError } from '../../src/util/errors.js';
import { identityOf, LABELS, type Labels, readLabels } from './labels.js';
import { columnsOf, formatRow, scanTable, type TableFormat } from './table.js';
import type { Dataset, DatasetRow, LeftOut } from './types.js';

const COLUMNS = ['path', ...LABELS] as const;

/** Room for a few million rows, which are all held in memory. */
export const MAX_LIST_BYTES = 256 * 2 ** 20;

const isHeader = (cells: readonly string[]): boolean => !columnsOf(cells, ['path', 'subject']).includes(-1);

const MANIFEST: TableFormat = {
  expected: 'header with the columns path and subject',
  maxBytes: MAX_LIST_BYTES,
  starts: [isHeader],
};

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

function readHeader(file: string, cells: readonly string[], line: number): number[] {
  const columns = columnsOf(cells, COLUMNS);
  const others = cells.filter((_, column) => !columns.includes(column));
  const twice = COLUMNS.find((name) => columnsOf(others, [name])[0] >= 0);
  if (twice) throw new InputError(`${file}, line ${line}: there are two columns named ${twice}.`);
  return columns;
}

export async function readManifest(file: string): Promise<Dataset> {
  const rows: DatasetRow[] = [];
  const leftOut: LeftOut[] = [];
  const firstLines = new Map<string, number>();
  let columns: number[] = [];
  let width = 0;

  await scanTable(file, MANIFEST, (cells, line) => {
    if (isHeader(cells)) {
      columns = readHeader(file, cells, line);
      width = cells.length;
      return;
    }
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
      const content = `${row.path}\0${identityOf(row)}`;
      const first = firstLines.get(content);
      if (first !== undefined) return void leftOut.push({ key, line, reason: `repeats line ${first}`, bad: false });
      firstLines.set(content, line);
      rows.push(row);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      leftOut.push({ key, line, reason: error.message, bad: true });
    }
  });
  return { source: file, layout: 'manifest', rows, leftOut };
}

export type ManifestEntry = Pick<DatasetRow, 'path' | 'subject'> & Partial<Labels>;

/** Absolute paths are written relative to the manifest, so that the folder can be moved; others as they are. */
export async function writeManifest(file: string, entries: readonly ManifestEntry[]): Promise<void> {
  const columns = COLUMNS.filter((name) => name !== 'condition' || entries.some((entry) => entry.condition));
  const rows = entries.map((entry) => {
    const relative = path.isAbsolute(entry.path) ? path.relative(path.dirname(file), entry.path) : entry.path;
    const cells = { ...entry, path: relative.replaceAll(path.sep, '/') };
    return columns.map((name) => cells[name] ?? '');
  });
  await writeFileAtomic(file, [columns, ...rows].map((cells) => `${formatRow(cells)}\n`).join(''));
}
