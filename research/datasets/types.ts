export type Hand = 'left' | 'right';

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
}

export interface LeftOut {
  readonly key: string;
  readonly line: number | null;
  readonly reason: string;
  /** True for a row that its author must mend; false for stray files and repeats, which lose nothing. */
  readonly bad: boolean;
}

export interface Dataset {
  /** The manifest or folder, as it was given. */
  readonly source: string;
  /** `manifest`, `pattern` or the name of a layout. */
  readonly layout: string;
  readonly rows: readonly DatasetRow[];
  readonly leftOut: readonly LeftOut[];
}

/** How to label the files of a folder. With neither, the layout is recognised from the file names. */
export interface DatasetOptions {
  /** The name of a shipped layout, or the path of a layout file. */
  readonly layout?: string;
  /** A regular expression with the named group `subject`, and any of `hand`, `session` and `condition`. */
  readonly pattern?: string;
}
