import { formatRow } from '../../datasets/table.js';
import type { ScoreSet, SplitScores } from './score-set.js';

const PAIR_COLUMNS = 'probe_key,probe_subject_id,bio_ref_key,bio_ref_subject_id';

const PAIRS_PER_CHUNK = 4096;

/** Joins the lines of many pairs, since a stream takes each chunk at some cost. */
export function* chunksOf(
  set: ScoreSet,
  line: (probe: number, reference: number, score: number) => string,
): Generator<string> {
  for (let start = 0; start < set.length; start += PAIRS_PER_CHUNK) {
    let chunk = '';
    for (let pair = start; pair < Math.min(set.length, start + PAIRS_PER_CHUNK); pair++) {
      chunk += line(set.probes[pair], set.references[pair], set.scores[pair]);
    }
    yield chunk;
  }
}

const labelCells = ({ images }: ScoreSet): string[] => images.map(({ key, id }) => formatRow([key, id]));

/** The columns of both images' conditions, with a comma before each, or nothing if no image has one. */
function conditionCells({ images }: ScoreSet): { header: string; cells: string[] } {
  const hasAny = images.some(({ condition }) => condition);
  return {
    header: hasAny ? ',probe_condition,bio_ref_condition' : '',
    cells: images.map(({ condition }) => (hasAny ? `,${formatRow([condition ?? ''])}` : '')),
  };
}

/** The text of `scores.csv`. Scores have every digit, so they read back as the same numbers. */
export function* scoresAsCsv(set: ScoreSet): Generator<string> {
  const cells = labelCells(set);
  const qualities = set.images.map(({ quality }) => quality ?? '');
  const { header, cells: conditions } = conditionCells(set);
  yield `${PAIR_COLUMNS},score,probe_quality,bio_ref_quality${header}\n`;
  yield* chunksOf(set, (probe, reference, score) => {
    const details = `${qualities[probe]},${qualities[reference]}${conditions[probe]}${conditions[reference]}`;
    return `${cells[probe]},${cells[reference]},${score},${details}\n`;
  });
}

/** The text of `pairs.csv`. It is a list of pairs as it is, and a score file once it has a column `score`. */
export function* pairsAsCsv(splits: readonly SplitScores[]): Generator<string> {
  const isRepeated = splits.length > 1;
  const header = splits.map(({ set }) => conditionCells(set).header).find(Boolean) ?? '';
  yield `${PAIR_COLUMNS},genuine${header}${isRepeated ? ',split_seed' : ''}\n`;
  for (const { seed, set } of splits) {
    const cells = labelCells(set);
    const conditions = conditionCells(set).cells.map((cell) => cell || (header && ','));
    const split = isRepeated ? `,${seed}` : '';
    yield* chunksOf(set, (probe, reference) => {
      const genuine = Number(set.handOf[probe] === set.handOf[reference]);
      return `${cells[probe]},${cells[reference]},${genuine}${conditions[probe]}${conditions[reference]}${split}\n`;
    });
  }
}

/** bob splits lines at white space, so that is percent-encoded, and so is what would start a formula or a comment. */
function oneWord(text: string): string {
  const encoded = (character: string): string =>
    Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&');
  return text.replace(/[\s%",;|]|^[=+\-@'#]/g, encoded) || '%20';
}

/** bob's `claimed_id real_id test_label score`. */
export function scoresAsFourColumns(set: ScoreSet): Generator<string> {
  const ids = set.images.map(({ id }) => oneWord(id));
  const keys = set.images.map(({ key }) => oneWord(key));
  return chunksOf(set, (probe, reference, score) => `${ids[reference]} ${ids[probe]} ${keys[probe]} ${score}\n`);
}
