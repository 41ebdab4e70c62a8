// Reads score files: CSV with bob.bio.base's column names, or bob's text of four or five columns.
import { unescape } from 'node:querystring';
import { counted } from '../../datasets/summary.js';
import { atLine, columnsOf, scanTable, type TableFormat } from '../../datasets/table.js';
import { InputError } from '../../../src/util/errors.js';
import { MAX_REPEATS } from '../metrics.js';
import { MAX_PAIRS, type ScoreSet, ScoreSetBuilder, type SplitScores } from './score-set.js';

/** Each column's names, best first. Without a key, a reference goes by its id. */
const COLUMNS = {
  probeKey: ['probe_key', 'probe_template_id'],
  probeId: ['probe_subject_id', 'probe_reference_id'],
  referenceKey: ['bio_ref_key', 'bio_ref_template_id', 'bio_ref_reference_id', 'bio_ref_subject_id'],
  referenceId: ['bio_ref_subject_id', 'bio_ref_reference_id'],
  score: ['score'],
  attackType: ['probe_attack_type'],
  probeQuality: ['probe_quality'],
  referenceQuality: ['bio_ref_quality'],
  probeCondition: ['probe_condition'],
  referenceCondition: ['bio_ref_condition'],
  splitSeed: ['split_seed'],
};

const REQUIRED = ['probeKey', 'probeId', 'referenceKey', 'referenceId', 'score'] as const;

type Columns = Record<(typeof REQUIRED)[number], number> & Partial<Record<keyof typeof COLUMNS, number>>;

/** A row's cell, or undefined where the file has no such column. */
type Row = (column: keyof Columns) => string | undefined;

const PLAIN_ROW = 'claimed_id [model_label] real_id test_label score';

/** The columns of a file with no header, by their number. */
const PLAIN_COLUMNS: Record<number, Columns> = {
  4: { referenceId: 0, referenceKey: 0, probeId: 1, probeKey: 2, score: 3 },
  5: { referenceId: 0, referenceKey: 1, probeId: 2, probeKey: 3, score: 4 },
};

const NUMBER = /^[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?$/i;
const NO_SCORE = /^([+-]?nan|-inf(inity)?|#?n\/?a|none|null|)$/i;
/** bob leaves the cell empty; other tools write its null or name the class. */
const NO_ATTACK = /^(nan|#?n\/?a|none|null|licit|bona[ _-]?fide|)$/i;
const MAYBE_THOUSANDS = /^[+-]?[1-9]\d{0,2},\d{3}$/;

function headerColumns(cells: readonly string[]): Columns | null {
  const placeOf = (names: readonly string[]): number | undefined => columnsOf(cells, names).find((at) => at >= 0);
  const found = Object.fromEntries(Object.entries(COLUMNS).map(([column, names]) => [column, placeOf(names)]));
  return REQUIRED.every((column) => found[column] !== undefined) ? (found as Columns) : null;
}

const SCORE_FILE: TableFormat = {
  expected:
    'header with the columns probe_key, probe_subject_id, bio_ref_subject_id and score, ' +
    `and no row of four or five columns (${PLAIN_ROW})`,
  maxBytes: 2 ** 33,
  starts: [(cells) => headerColumns(cells) !== null, isPlainRow],
};

function isPlainRow(cells: readonly string[], delimiter: string): boolean {
  const score = cells[cells.length - 1];
  const isScore = NUMBER.test(score) || /^nan$/i.test(score);
  return /\s/.test(delimiter) && cells.length in PLAIN_COLUMNS && !isComment(cells) && isScore;
}

function isComment(cells: readonly string[]): boolean {
  return cells[0] === '#' || (cells[0].startsWith('#') && !cells.slice(1).some(Boolean));
}

/** Reads one file's scores, with a decimal point or a decimal comma but never both. */
class ScoreParser {
  private mark: string | undefined;
  /** A score such as 1,234, until another shows that the comma is a decimal one. */
  doubtful: string | undefined;

  parse(text: string): number {
    if (!NUMBER.test(text)) {
      if (NO_SCORE.test(text)) return NaN;
      throw new InputError(`the score "${text}" is not a number`);
    }
    const mark = text.includes('.') ? '.' : text.includes(',') ? ',' : undefined;
    if (mark && this.mark && mark !== this.mark) {
      throw new InputError(`the score ${text} has "${mark}" where earlier ones have "${this.mark}"`);
    }
    if (mark === ',') this.doubtful = MAYBE_THOUSANDS.test(text) && (!this.mark || this.doubtful) ? text : undefined;
    this.mark ??= mark;
    const score = Number(mark === ',' ? text.replace(',', '.') : text);
    if (!Number.isFinite(score)) throw new InputError(`the score ${text} is too large`);
    return score;
  }
}

/** Other tools may fill these columns with words, which give no curve and harm nothing else. */
const qualityIn = (text: string): number | undefined =>
  NUMBER.test(text) ? Number(text.replace(',', '.')) : undefined;

export interface ScoreFile {
  /** The pairs of the split with the lowest seed, which are all of them where the file names no splits. */
  readonly set: ScoreSet;
  readonly splits: readonly SplitScores[];
  /** Presentation attacks are neither genuine nor impostor pairs, and are only counted. */
  readonly attacksLeftOut: number;
}

/** A cell is a slice of the file's text, all of which it would keep in memory. */
const copied = (cell: string): string => Buffer.from(cell).toString();

/** `conditions` gives an image's where the file has no column of them, and takes in those that it has. */
export async function readScores(file: string, conditions = new Map<string, string>()): Promise<ScoreFile> {
  const bySeed = new Map<number, ScoreSetBuilder>();
  const parser = new ScoreParser();
  let columns: Columns | undefined;
  let hasHeader = false;
  let width = 0;
  let pairs = 0;
  let attacksLeftOut = 0;

  function splitOf(text = '0'): ScoreSetBuilder {
    if (!/^\d+(\.0*)?$/.test(text)) throw new InputError(`the split_seed "${text}" is not a whole number`);
    const split = bySeed.get(Number(text)) ?? new ScoreSetBuilder();
    if (bySeed.set(Number(text), split).size <= MAX_REPEATS) return split;
    throw new InputError(`there are more splits than the limit of ${MAX_REPEATS}`);
  }

  function imageAt(builder: ScoreSetBuilder, cell: Row, side: 'probe' | 'reference'): number {
    if (!cell(`${side}Id`)) throw new InputError('an id is empty');
    const name = `${cell(`${side}Id`)}\0${cell(`${side}Key`)}`;
    const place = builder.places.get(name);
    if (place !== undefined) return place;
    const kept = copied(name);
    const [id, key] = kept.split('\0').map((text) => (hasHeader ? text : unescape(text)));
    const stated = cell(`${side}Condition`);
    const condition =
      stated === undefined ? conditions.get(`${id}\0${key}`) : copied(stated).normalize().toLowerCase() || undefined;
    if (condition) conditions.set(`${id}\0${key}`, condition);
    return builder.addImage({ key, id, quality: qualityIn(cell(`${side}Quality`) ?? ''), condition }, kept);
  }

  function addRow(cells: readonly string[], places: Columns): void {
    if (cells.length <= places.score || (cells.length > width && cells.slice(width).some(Boolean))) {
      throw new InputError(`the row has ${counted(cells.length, 'cell')}, not ${width}`);
    }
    const cell: Row = (column) => (places[column] === undefined ? undefined : (cells[places[column]] ?? ''));
    if (!NO_ATTACK.test(cell('attackType') ?? '')) return void attacksLeftOut++;
    if (++pairs > MAX_PAIRS)
      throw new InputError(`there are more pairs than the limit of ${MAX_PAIRS.toLocaleString('en')}`);
    const split = splitOf(cell('splitSeed'));
    const reference = imageAt(split, cell, 'reference');
    split.addPair(imageAt(split, cell, 'probe'), reference, parser.parse(cells[places.score]));
  }

  const above = await scanTable(file, SCORE_FILE, (cells, line) => {
    if (isComment(cells)) return;
    // Files that were joined end to end repeat their header.
    const header = columns && NUMBER.test(cells[columns.score]) ? null : headerColumns(cells);
    if (header || !columns) width = cells.length;
    const current = (columns = header ?? columns ?? PLAIN_COLUMNS[width]);
    if (header) hasHeader = true;
    else atLine(file, line, () => addRow(cells, current));
  });
  // With no header to say where the table starts, a line above it may be a damaged row.
  const lost = hasHeader ? -1 : above.findIndex((line) => !/^\s*(#|claimed|$)/i.test(line));
  if (lost >= 0) throw new InputError(`${file}, line ${lost + 1}: not ${PLAIN_ROW}.`);
  if (parser.doubtful) throw new InputError(`${file}: is ${parser.doubtful} above a thousand? Write a decimal point.`);
  if (pairs === 0) throw new InputError(`${file} holds no scores${attacksLeftOut > 0 ? ' but those of attacks' : ''}.`);
  const splits = [...bySeed].map(([seed, builder]) => ({ seed, set: builder.build() })).sort((a, b) => a.seed - b.seed);
  for (const { set } of splits) markRefusals(set);
  return { set: splits[0].set, splits, attacksLeftOut };
}

/**
 * A score file does not say which capture of a pair was refused, but a refused one has no score at all. A reference
 * that met only refused probes is not to blame.
 */
function markRefusals({ images, probes, references, scores }: ScoreSet): void {
  const scored = new Uint8Array(images.length);
  for (let pair = 0; pair < scores.length; pair++) {
    if (!Number.isNaN(scores[pair])) scored[probes[pair]] = scored[references[pair]] = 1;
  }
  for (let pair = 0; pair < scores.length; pair++) {
    const blamed = scored[probes[pair]] ? references[pair] : probes[pair];
    if (!scored[blamed]) images[blamed].refusal = 'None of its pairs has a score.';
  }
}
