/** What `enroll` is to store: the images that it was given, or the rows of a sheet or a folder. */
import { type Hand, soundName } from '../../../db/names.js';
import { readDataset } from '../../../research/datasets/dataset.js';
import { columnsOf } from '../../../research/datasets/table.js';
import { type DatasetOptions, type LeftOut, MANIFEST_COLUMNS } from '../../../research/datasets/types.js';
import { InputError } from '../../../src/util/errors.js';
import { note, oneLine } from '../output.js';
import { noteDataset } from '../reports/dataset-options.js';

export interface RowFlags extends Pick<DatasetOptions, 'layout' | 'pattern'> {
  readonly hand?: Hand;
  readonly from?: string;
  readonly column?: Record<string, string>;
  readonly detail?: Record<string, string>;
  readonly detailColumn?: string[];
}

export interface Row {
  readonly subject: string;
  readonly hand: Hand | null;
  readonly image: string;
  readonly details?: Record<string, string>;
  /** The image as the user named it. */
  readonly key: string;
  readonly line?: number;
}

export interface Rows {
  readonly rows: Row[];
  readonly bad: LeftOut[];
  /** The headings of a sheet that were not read. */
  readonly ignoredColumns?: string[];
}

/** Each detail's name with its heading as the sheet spells it. A text is a heading, or else `name=heading`. */
function detailColumns(sheet: string, texts: readonly string[], others: readonly string[]): [string, string][] {
  return texts.map((text) => {
    const [name, heading = name] = columnsOf(others, [text])[0] >= 0 ? [text] : text.split(/=(.*)/s);
    const found = others[columnsOf(others, [heading])[0]];
    if (found !== undefined) return [name, found];
    throw new InputError(`${sheet} has no further column "${heading}". It has: ${others.join(', ') || 'none'}.`);
  });
}

async function rowsFrom(source: string, flags: RowFlags): Promise<Rows> {
  const { layout, pattern, column: columns } = flags;
  const unknown = Object.keys(columns ?? {}).find((role) => !MANIFEST_COLUMNS.some((known) => known === role));
  if (unknown !== undefined) {
    throw new InputError(
      `--column takes ${MANIFEST_COLUMNS.join(', ')}, not "${unknown}". For a detail, use --detail-column.`,
    );
  }
  const dataset = await readDataset(source, { layout, pattern, columns });
  noteDataset(dataset);
  const { otherColumns = [] } = dataset;
  const details = detailColumns(source, flags.detailColumn ?? [], otherColumns);
  const ignoredColumns = otherColumns.filter((other) => !details.some(([, heading]) => heading === other));
  if (ignoredColumns.length > 0) {
    note(oneLine(`Ignored columns: ${ignoredColumns.join(', ')}. --detail-column stores one with each subject.`));
  }
  return {
    rows: dataset.rows.map(({ subject, hand, path, key, line, others }) => ({
      subject,
      hand: hand ?? flags.hand ?? null,
      image: path,
      details: {
        ...flags.detail,
        ...Object.fromEntries(details.map(([name, heading]) => [name, others?.[heading] ?? ''])),
      },
      key,
      line: line ?? undefined,
    })),
    bad: dataset.leftOut.filter(({ bad }) => bad),
    ...(ignoredColumns.length > 0 && { ignoredColumns }),
  };
}

export async function rowsOf(subject: string | undefined, images: string[], flags: RowFlags): Promise<Rows> {
  if (flags.from !== undefined) {
    if (subject !== undefined) throw new InputError('Give either a subject and images, or --from, not both.');
    return rowsFrom(flags.from, flags);
  }
  if (subject === undefined || images.length === 0)
    throw new InputError('Give a subject and at least one image, or --from.');
  if (flags.column || flags.detailColumn) throw new InputError('--column and --detail-column go with --from.');
  const shared = { subject: soundName(subject), hand: flags.hand ?? null, details: flags.detail };
  return { rows: images.map((image) => ({ ...shared, image, key: image })), bad: [] };
}
