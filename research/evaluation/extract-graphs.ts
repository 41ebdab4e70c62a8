// Graphs and embeddings as JSON Lines, for work in other languages.
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import path from 'node:path';
import { pMapIterable } from 'p-map';
import { z } from 'zod';
import { chunksOf } from '../../db/store.js';
import { readDataset, refuseBadRows } from '../datasets/dataset.js';
import { IMAGE_NAME, listImages, UnknownLayoutError } from '../datasets/folder.js';
import type { Labels } from '../datasets/labels.js';
import { datasetOptions, type DatasetRow, shortText } from '../datasets/types.js';
import { prepareFolder, writePrivate } from '../report/output.js';
import type { Recogniser, Template } from '../../src/engine/types.js';
import { checked } from '../../src/util/arguments.js';
import { InputError, UnusableCaptureError } from '../../src/util/errors.js';
import { pictureStems, writePictures } from './extract-pictures.js';
import { concurrencyOf, engineOptions, refusalOf, withRecogniser } from './scoring/extraction.js';

const extractOptions = datasetOptions.extend({
  ...engineOptions,
  /** Images, manifests and folders. */
  sources: z.array(shortText).min(1).readonly(),
  /** The file to write. With `images` it is `graphs.jsonl` in that folder by default. */
  out: shortText.optional(),
  /** A folder for each image's crop, mask and vein map, as PNG files. */
  images: shortText.optional(),
});

export type ExtractGraphsOptions = z.input<typeof extractOptions>;

export interface ExtractedGraphs {
  readonly out: string;
  /** One line was written for each, refused ones too. */
  readonly images: number;
  /** `reason` is `unreadable` or that of an unusable capture. */
  readonly refused: readonly { readonly key: string; readonly reason: string; readonly error: string }[];
}

type Entry = Pick<DatasetRow, 'key' | 'path'> & Partial<Labels>;

type Refusal = ExtractedGraphs['refused'][number];

/** A folder whose names tell no subjects is still a folder of images. */
async function entriesOf(source: string, options: ExtractGraphsOptions): Promise<readonly Entry[]> {
  if (IMAGE_NAME.test(source)) return [{ key: source, path: path.resolve(source) }];
  const { layout, pattern, columns } = options;
  try {
    const dataset = refuseBadRows(await readDataset(source, { layout, pattern, columns }));
    options.onDataset?.(dataset);
    return dataset.rows;
  } catch (error) {
    if (!(error instanceof UnknownLayoutError)) throw error;
    return (await listImages(source)).map((key) => ({ key, path: path.resolve(source, key) }));
  }
}

/** `--out *.png` must not cost an image. */
async function checkOutput(file: string): Promise<void> {
  const found = await stat(file).catch(() => null);
  const start = found?.isFile() ? String((await createReadStream(file, { end: 6 }).toArray()).at(0) ?? '') : null;
  if (found && start !== '' && start !== '{"key":') {
    throw new InputError(`${file} exists and was not written by extract. Choose another --out.`);
  }
  await prepareFolder(path.dirname(file));
}

/** The digits that single precision holds. */
const short = (value: number): number => Number(value.toPrecision(7));

const rowsOf = (values: ArrayLike<number>, width: number): number[][] => [...chunksOf(Array.from(values), width)];

function fieldsOf({ modelId, quality, embedding, graph, features }: Template): object {
  return {
    model: modelId,
    quality,
    embedding: Array.from(embedding, short),
    graph: {
      positions: Array.from(graph.x, (x, node) => [short(x), short(graph.y[node])]),
      tangents: Array.from(graph.tangent, short),
      edges: rowsOf(graph.edges, 2),
      features: rowsOf(features, features.length / graph.x.length),
    },
  };
}

/** ASCII alone, which reads the same under any locale. */
const lineOf = (record: object): string =>
  `${JSON.stringify(record).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)}\n`;

/** Writes one line for each image, in order, into a file that only its owner can read. */
export async function extractGraphs(options: ExtractGraphsOptions): Promise<ExtractedGraphs> {
  const { sources, images, roi, progress } = checked('The options of extractGraphs', extractOptions, options);
  const out = options.out ?? (images && path.join(images, 'graphs.jsonl'));
  if (!out) throw new InputError('Give --out for the graphs, --images for the pictures, or both.');
  const lists = [];
  for (const source of sources) lists.push(await entriesOf(source, options));
  const entries = lists.flat();
  await checkOutput(out);
  if (images) await prepareFolder(images);
  const stems = pictureStems(entries.map(({ key }) => key));

  const refused: Refusal[] = [];
  async function* lines(recogniser: Recogniser): AsyncGenerator<string> {
    async function extract(entry: Entry, at: number): Promise<{ record: object; refusal?: Refusal }> {
      const { key, subject = null, hand = null, session = null, condition = null, path: file } = entry;
      const labels = { key, subject, hand, session, condition };
      try {
        const { template, sample } = await recogniser.extract(file, { roi, withSample: images !== undefined });
        const pictures = images && sample && (await writePictures({ template, sample }, file, images, stems[at]));
        return { record: { ...labels, pictures, ...fieldsOf(template) } };
      } catch (error) {
        const reason = error instanceof UnusableCaptureError ? error.reason : 'unreadable';
        const refusal = { key, reason, error: refusalOf(error, [file]) };
        return { record: { ...labels, embedding: null, graph: null, ...refusal }, refusal };
      }
    }
    let done = 0;
    for await (const found of pMapIterable(entries, extract, { concurrency: concurrencyOf(recogniser) })) {
      progress?.('Extracting', ++done, entries.length);
      if (found.refusal) refused.push(found.refusal);
      yield lineOf(found.record);
    }
  }
  await withRecogniser(options, (recogniser) => writePrivate(out, lines(recogniser)));
  return { out, images: entries.length, refused };
}
