import { z } from 'zod';
import type { Hand } from '../../db/names.js';

/** One labelled image. */
export interface DatasetRow {
  /** The path as the manifest has it, or from the dataset's folder. */
  readonly key: string;
  /** Absolute. */
  readonly path: string;
  readonly subject: string;
  readonly hand: Hand | null;
  readonly session: string | null;
  readonly condition: string | null;
  /** The manifest's line, from 1; null in a folder. */
  readonly line: number | null;
  /** The cells of the manifest's other columns by their headings, where it has any. */
  readonly others?: Readonly<Record<string, string>>;
}

export interface LeftOut extends Pick<DatasetRow, 'key' | 'line'> {
  readonly reason: string;
  /** True for a row that its author must correct; false for stray files and repeats, which lose nothing. */
  readonly bad: boolean;
}

export interface Dataset {
  /** The manifest or folder, as it was given. */
  readonly source: string;
  /** `manifest`, `pattern` or the name of a layout. */
  readonly layout: string;
  readonly rows: readonly DatasetRow[];
  readonly leftOut: readonly LeftOut[];
  /** The headings of a manifest's columns that gave no label, where it has any. */
  readonly otherColumns?: readonly string[];
}

export const MANIFEST_COLUMNS = ['path', 'subject', 'hand', 'session', 'condition'] as const;

/** A path, a name or a pattern. Anything longer is a mistake, and must not be quoted in a message. */
export const shortText = z.string().min(1).max(4096);

/** Where the labels are. A folder with no `layout` or `pattern` is recognised from its file names. */
export const datasetOptions = z.strictObject({
  /** The name of a shipped layout, or the path of a layout file. */
  layout: shortText.optional(),
  /** A regular expression with the named group `subject`, and any of `hand`, `session` and `condition`. */
  pattern: shortText.optional(),
  /** A manifest's own headings, such as `{ subject: 'Employee No' }`. */
  columns: z.partialRecord(z.enum(MANIFEST_COLUMNS), shortText.optional()).optional(),
});

export type DatasetOptions = z.input<typeof datasetOptions>;
