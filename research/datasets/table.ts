// The one place that reads and writes delimited text: manifests, pair lists and score files.
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { Readable } from 'node:stream';
import Papa from 'papaparse';
import { getBOMEncoding } from 'whatwg-encoding';
import { InputError } from '../../src/util/errors.js';

/** A space comes last, since it also occurs inside the cells of the other kinds. */
const DELIMITERS = [',', ';', '\t', '|', ' '];

/** How far down a table may start, below titles and notes. */
const MAX_TITLE_LINES = 50;

/** A row that runs on past a whole chunk has an open quote, or is not a table at all. */
const CHUNK_BYTES = 2 ** 16;

/** What a spreadsheet would run as a formula. Leading apostrophes count too, so that escaping can be undone. */
const FORMULA = /^'*[=+\-@\t\r]/;

export interface TableFormat {
  /** Ends the sentence "FILE has no …". */
  readonly expected: string;
  readonly maxBytes: number;
  /** Tests for the row that the table starts at, be it a header or data. The first test that any row passes counts. */
  readonly starts: readonly ((cells: readonly string[], delimiter: string) => boolean)[];
}

/** How a zip archive (.xlsx, .ods) and an Office compound file (.xls) begin. */
const WORKBOOK = /^(504b0304|d0cf11e0)/;

async function* textOf(file: string): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  let held = '';
  for await (const bytes of createReadStream(file, { highWaterMark: CHUNK_BYTES }) as AsyncIterable<Buffer>) {
    if (!decoder && WORKBOOK.test(bytes.toString('hex', 0, 4))) {
      throw new InputError(`${file} is a workbook or an archive. In a spreadsheet, save it as "CSV UTF-8".`);
    }
    decoder ??= new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8');
    const text = held + decoder.decode(bytes, { stream: true });
    // Guessing at a code page could merge two people's names.
    if (text.includes('\uFFFD') || text.includes('\0')) {
      throw new InputError(`${file} is not UTF-8 text. In a spreadsheet, save it as "CSV UTF-8".`);
    }
    held = text.endsWith('\r') ? '\r' : '';
    yield text.slice(0, text.length - held.length).replace(/\r\n?/g, '\n');
  }
}

function tidy(cells: readonly string[], delimiter: string): string[] {
  return (delimiter === ' ' ? cells.filter(Boolean) : cells).map((cell) => {
    const text = cell.trim();
    return text.startsWith("'") && FORMULA.test(text) ? text.slice(1) : text;
  });
}

function findStart(file: string, lines: readonly string[], format: TableFormat): { skip: number; delimiter: string } {
  const cellsOf = (line: string, delimiter: string): string[] =>
    tidy(Papa.parse<string[]>(line, { delimiter }).data[0] ?? [], delimiter);
  for (const startsAt of format.starts) {
    for (const [skip, line] of lines.slice(0, MAX_TITLE_LINES).entries()) {
      const delimiter = DELIMITERS.find((delimiter) => startsAt(cellsOf(line, delimiter), delimiter));
      if (delimiter !== undefined) return { skip, delimiter };
    }
  }
  throw new InputError(`${file} has no ${format.expected}.`);
}

async function checkSize(file: string, maxBytes: number): Promise<void> {
  const found = await stat(file).catch(() => null);
  if (found === null) throw new InputError(`${file} does not exist.`);
  if (!found.isFile()) throw new InputError(`${file} is not a regular file.`);
  if (found.size > maxBytes) throw new InputError(`${file} is larger than the limit of ${maxBytes / 2 ** 20} MB.`);
}

/**
 * Streams the rows that are not empty to `onRow`, from the one that the table starts at. Lines count from 1.
 * Resolves to the lines above the table.
 */
export async function scanTable(
  file: string,
  format: TableFormat,
  onRow: (cells: string[], line: number) => void,
): Promise<string[]> {
  await checkSize(file, format.maxBytes);
  const chunks = textOf(file);
  try {
    const head = String((await chunks.next()).value ?? '').split('\n');
    const { skip, delimiter } = findStart(file, head, format);
    let line = skip + 1;
    let stalled = 0;
    const unclosed = (): InputError => new InputError(`${file}, line ${line}: a quote or the line is never closed.`);

    const takeChunk = ({ data, errors }: Papa.ParseResult<string[]>): void => {
      stalled = data.length === 0 ? stalled + 1 : 0;
      if (stalled > 2) throw unclosed();
      for (const [row, cells] of data.entries()) {
        if (errors.some((error) => error.row === row)) throw unclosed();
        const tidied = tidy(cells, delimiter);
        if (tidied.some(Boolean)) onRow(tidied, line);
        line += cells.reduce((lines, cell) => (cell.includes('\n') ? lines + cell.split('\n').length - 1 : lines), 1);
      }
    };
    async function* body(): AsyncGenerator<string> {
      yield head.slice(skip).join('\n');
      yield* chunks;
    }
    await new Promise((complete, error) => {
      Papa.parse<string[]>(Readable.from(body()).on('error', error), {
        delimiter,
        newline: '\n',
        chunk: takeChunk,
        complete,
        error,
      });
    });
    return head.slice(0, skip);
  } finally {
    await chunks.return(undefined);
  }
}

/** Where each name stands in a header, whatever its case and spacing, or −1. */
export function columnsOf(header: readonly string[], names: readonly string[]): number[] {
  const plain = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, '');
  const found = header.map(plain);
  return names.map((name) => found.indexOf(plain(name)));
}

/** Runs `read`, and puts the file and line before the message of an `InputError`. */
export function atLine<T>(file: string, line: number, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${file}, line ${line}: ${error.message}.`) : error;
  }
}

/** One line, without its end. Text that a spreadsheet would run gets an apostrophe, which `scanTable` takes off. */
export function formatRow(cells: readonly string[]): string {
  return Papa.unparse([cells], { escapeFormulae: FORMULA });
}
