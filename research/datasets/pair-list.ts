// Published lists of pairs: two paths and a flag per row, in any order of columns.
import path from 'node:path';
import { groupBy } from '../../src/util/group-by.js';
import { InputError } from '../../src/util/errors.js';
import { IMAGE_NAME, listImages, readFolder } from './folder.js';
import { distinct, identityOf, type Labels } from './labels.js';
import { isFile, locateImage, MAX_LIST_BYTES } from './manifest.js';
import type { Pairing } from './protocols.js';
import { atLine, scanTable, type TableFormat } from './table.js';
import type { Dataset, DatasetOptions, DatasetRow } from './types.js';

const SAME = /^(true|t|yes|y|same|genuine|match|mated|positive)$/i;
const DIFFERENT = /^(false|f|no|n|diff(erent)?|impost[eo]r|(mis|no[n _-]*)match|non-?mated|negative)$/i;

/** Under such a heading, 1 and "yes" may mean that the hands differ. */
const INVERTED_HEADING = /^(?!.*(same|genuine)).*(diff(?!icult)|impost)/i;

const isImage = (cell: string): boolean => IMAGE_NAME.test(cell);
const numberIn = (cell: string): number => Number(cell.replace(',', '.') || NaN);
const isSame = (cell: string): boolean => SAME.test(cell) || numberIn(cell) === 1;
const isFlag = (cell = ''): boolean => isSame(cell) || DIFFERENT.test(cell) || [0, -1].includes(numberIn(cell));

const PAIR_LIST: TableFormat = {
  expected: 'row with two image paths and a flag, such as a.bmp,b.bmp,1',
  maxBytes: MAX_LIST_BYTES,
  starts: [(cells) => cells.filter(isImage).length === 2],
};

interface Row {
  readonly cells: string[];
  readonly line: number;
}

interface ListedPair {
  readonly line: number;
  /** The probe's and the reference's file. */
  readonly paths: readonly string[];
  readonly same: boolean;
}

function findFlags(file: string, rows: readonly Row[], heading: string): number {
  const counts = rows[0].cells.map((_, column) => rows.filter(({ cells }) => isFlag(cells[column])).length);
  // In the list that `evaluate` writes, conditions and seeds may look like flags too.
  const named = heading.split(/[,;\t|]/).findIndex((name) => /^"?genuine"?$/.test(name.trim()));
  const isNamed = counts[named] === rows.length;
  const column = isNamed ? named : counts.indexOf(Math.max(...counts));
  const wrong = rows.find(({ cells }) => !isFlag(cells[column]));
  if (wrong) throw new InputError(`${file}, line ${wrong.line}: there is no flag such as 1 or 0, same or different.`);
  if (!isNamed && counts.lastIndexOf(rows.length) !== column) {
    throw new InputError(`${file}: more than one column could be the flag. Keep the two paths and the flag alone.`);
  }
  if (INVERTED_HEADING.test(heading) && rows.some(({ cells }) => /^(\+?1|t|y)/i.test(cells[column]))) {
    throw new InputError(`${file}: under "${heading}", 1 could mean either. Write the flags as same and different.`);
  }
  return column;
}

/** Finds files also where the list and the tree differ in their top folders, as `left/p32/…` and `p32/…` do. */
async function locatorIn(folder: string): Promise<(key: string) => string> {
  const byName = groupBy(await listImages(folder), (key) => path.posix.basename(key).toLowerCase());
  return (key) => {
    if (path.isAbsolute(key) || isFile(path.resolve(folder, key))) return locateImage(folder, key);
    const wanted = `/${key.replaceAll('\\', '/').toLowerCase()}`;
    const found = (byName.get(path.posix.basename(wanted)) ?? []).filter((candidate) => {
      const held = `/${candidate.toLowerCase()}`;
      return held.endsWith(wanted) || wanted.endsWith(held);
    });
    return locateImage(folder, found.length === 1 ? found[0] : key);
  };
}

/** Files that a chain of "same" flags joins are one hand, and each such group counts as a person. */
function labelsFromFlags(file: string, pairs: readonly ListedPair[]): (image: string) => Labels {
  const groups = new Map(pairs.flatMap(({ paths }) => paths.map((image) => [image, [image]])));
  for (const { paths } of pairs.filter((pair) => pair.same)) {
    const [small, large] = paths.map((image) => groups.get(image) ?? []).sort((a, b) => a.length - b.length);
    if (small === large) continue;
    for (const image of small) groups.set(image, large);
    for (const image of small) large.push(image);
  }
  const torn = pairs.find(({ paths, same }) => !same && groups.get(paths[0]) === groups.get(paths[1]));
  if (torn) throw new InputError(`${file}, line ${torn.line}: flagged different, but other rows make these one hand.`);
  const numbers = new Map(distinct([...groups.values()]).map((group, at) => [group, at + 1]));
  const subjectOf = (image: string): string => `group-${numbers.get(groups.get(image) ?? [])}`;
  return (image) => ({ subject: subjectOf(image), hand: null, session: null, condition: null });
}

type RowsByPath = Map<string, DatasetRow>;

/** A folder's names also tell people and conditions, so they are used if they agree with every flag. */
async function rowsByName(folder: string, options: DatasetOptions, pairs: ListedPair[]): Promise<RowsByPath | null> {
  const named = await readFolder(folder, options).catch((error: unknown) => {
    if (error instanceof InputError && !options.layout && !options.pattern) return null;
    throw error;
  });
  const rows = new Map(named?.rows.map((row) => [row.path, row]));
  const agrees = ({ paths, same }: ListedPair): boolean => {
    const [probe, reference] = paths.map((image) => rows.get(image));
    return !!probe && !!reference && same === (identityOf(probe) === identityOf(reference));
  };
  return pairs.every(agrees) ? rows : null;
}

/** Paths are relative to `folder`, or else to the list. The first path of a row is the probe. */
export async function readPairList(
  file: string,
  folder?: string,
  options: DatasetOptions = {},
): Promise<{ dataset: Dataset; pairing: Pairing }> {
  const listed: Row[] = [];
  const above = await scanTable(file, PAIR_LIST, (cells, line) => {
    if (!cells[0].startsWith('#') || cells.some(isImage)) listed.push({ cells, line });
  });
  const lost = above.findIndex((line) => /\.(bmp|png|pgm|tiff?|jpe?g|webp)\b/i.test(line) && !line.startsWith('#'));
  if (lost >= 0) throw new InputError(`${file}, line ${lost + 1}: a row needs two image paths and a flag.`);
  const flags = findFlags(file, listed, above.findLast((line) => /\w/.test(line)) ?? '');
  const columns = [...listed[0].cells.keys()].filter((column) => isImage(listed[0].cells[column]));
  const locate = folder === undefined ? (key: string) => locateImage(path.dirname(file), key) : await locatorIn(folder);

  const files = new Map<string, string>();
  const mentions = new Map<string, { key: string; line: number }>();
  const pairs = listed.map(({ cells, line }) => {
    const paths = columns.map((column) => {
      const key = cells[column] ?? '';
      const image = files.get(key) ?? atLine(file, line, () => locate(key));
      files.set(key, image);
      if (!mentions.has(image)) mentions.set(image, { key, line });
      return image;
    });
    return { line, paths, same: isSame(cells[flags]) };
  });

  const fromFlags = labelsFromFlags(file, pairs);
  const fromNames = folder === undefined ? null : await rowsByName(folder, options, pairs);
  const rows = [...mentions].map(([image, mention]) => ({
    ...(fromNames?.get(image) ?? fromFlags(image)),
    ...mention,
    path: image,
  }));
  const places = new Map(rows.map((row, at) => [row.path, at]));
  const partners = rows.map((): number[] => []);
  for (const { paths } of pairs) partners[places.get(paths[0]) ?? 0].push(places.get(paths[1]) ?? 0);
  return {
    dataset: { source: file, layout: 'pair list', rows, leftOut: [] },
    pairing: { references: rows, probes: rows, referencesOf: (probe) => partners[probe] },
  };
}
