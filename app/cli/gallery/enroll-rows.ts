/** What `enroll` is to store: the images that it was given, or the rows of a sheet or a folder. */
import { type Hand, validName } from '../../../db/names.js';
import type { BatchItem } from '../../../enroll/batch.js';
import { readDataset } from '../../../research/datasets/dataset.js';
import { type DatasetOptions, type LeftOut, MANIFEST_COLUMNS } from '../../../research/datasets/types.js';
import { InputError } from '../../../src/util/errors.js';
import { noteDataset } from '../reports/dataset-options.js';
import {
  ACCESS_COLUMNS,
  agreedAccess,
  contradiction,
  readSheet,
  refuseUnknownRoles,
  type Sheet,
  type SheetFlags,
  statementsOf,
} from './sheet.js';

export interface RowFlags extends SheetFlags, Pick<DatasetOptions, 'layout' | 'pattern'> {
  readonly hand?: Hand;
  readonly from?: string;
  readonly detail?: Record<string, string>;
  readonly group?: string[];
  readonly card?: string[];
  readonly starts?: Date;
  readonly until?: Date;
}

export interface Row extends BatchItem {
  readonly hand: Hand | null;
  /** The image as the user named it. */
  readonly key: string;
  readonly line?: number;
}

export interface Rows extends Pick<Sheet, 'ignoredColumns'> {
  readonly rows: Row[];
  readonly bad: LeftOut[];
}

async function rowsFrom(source: string, flags: RowFlags): Promise<Rows> {
  const { layout, pattern, column = {} } = flags;
  refuseUnknownRoles(flags);
  const columns = Object.fromEntries(
    MANIFEST_COLUMNS.flatMap((role) => (role in column ? [[role, column[role]]] : [])),
  );
  const dataset = await readDataset(source, { layout, pattern, columns });
  noteDataset(dataset);
  const isSheet = dataset.layout === 'manifest';
  if (!isSheet && (flags.detailColumn || ACCESS_COLUMNS.some((role) => role in column))) {
    throw new InputError(`${source} is a folder, which has no columns.`);
  }
  const given = { details: flags.detail, groups: flags.group, starts: flags.starts, until: flags.until };
  const sheet: Sheet = isSheet ? await readSheet(source, 'manifest', flags, given) : { rows: [] };
  const byLine = new Map(sheet.rows.map((row) => [row.line, row]));
  const bySubject = statementsOf(sheet.rows);

  const rows: Row[] = [];
  const bad = dataset.leftOut.filter((entry) => entry.bad);
  for (const { subject, hand, path, key, line } of dataset.rows) {
    const own = byLine.get(line ?? 0);
    // Rows with other details are another person's. Enrolment refuses the later ones, and their access goes with them.
    const ofPerson = own && !own.fault && bySubject.get(own.subject)?.filter((row) => !contradiction(own, row));
    const otherSide = hand && flags.hand && hand !== flags.hand && `it is a ${hand} hand, which contradicts --hand`;
    const fault = own?.fault ?? otherSide;
    const access = fault ? { fault } : agreedAccess(ofPerson || []);
    if ('fault' in access) {
      bad.push({ key, line, reason: access.fault, bad: true });
      continue;
    }
    rows.push({
      subject,
      hand: hand ?? flags.hand ?? null,
      image: path,
      ...given,
      details: { ...flags.detail, ...own?.changes.details },
      ...access,
      key,
      line: line ?? undefined,
    });
  }
  return { rows, bad, ignoredColumns: sheet.ignoredColumns };
}

export async function rowsOf(subject: string | undefined, images: string[], flags: RowFlags): Promise<Rows> {
  if (flags.from !== undefined) {
    if (subject !== undefined) throw new InputError('Give either a subject and images, or --from, not both.');
    return rowsFrom(flags.from, flags);
  }
  if (subject === undefined || images.length === 0)
    throw new InputError('Give a subject and at least one image, or --from.');
  if (flags.column || flags.detailColumn) throw new InputError('--column and --detail-column go with --from.');
  const shared = { subject: validName(subject), hand: flags.hand ?? null, details: flags.detail };
  return { rows: images.map((image) => ({ ...shared, image, key: image })), bad: [] };
}
