// Graphs and embeddings as JSON Lines, for work in other languages.
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import path from 'node:path';
import { pMapIterable } from 'p-map';
import { z } from 'zod';
import { datasetOptions, readDataset, refuseBadRows, shortText } from '../datasets/dataset.js';
import { IMAGE_NAME, listImages, UnknownLayoutError } from '../datasets/folder.js';
import type { Dataset, DatasetOptions, DatasetRow } from '../datasets/types.js';
import { prepareFolder, writePrivate } from '../report/output.js';
import type { ExtractOptions, Recogniser, RecogniserOptions, Template } from '../../src/engine/types.js';
import { checked } from '../../src/util/arguments.js';
import { InputError, UnusableCaptureError } from '../../src/util/errors.js';
import type { Progress } from '../../src/util/progress.js';
import { type PictureFiles, pictureStems, writePictures } from './extract-pictures.js';
import { concurrencyOf, engineOptions, refusalOf, withRecogniser } from './scoring/extraction.js';

export interface ExtractGraphsOptions extends DatasetOptions, RecogniserOptions, ExtractOptions {
  /** Images, manifests and folders. */
  readonly sources: readonly string[];
  /** The file to write. With `images` it is `graphs.jsonl` in that folder by default. */
  readonly out?: string;
  /** A folder for each image's crop, mask and vein map, as PNG files. */
  readonly images?: string;
  /** A recogniser to use in place of `model` and `workers`. It is left open. */
  readonly recogniser?: Recogniser;
  readonly progress?: Progress;
  readonly onDataset?: (dataset: Dataset) => void;
}

export interface ExtractedGraphs {
  readonly out: string;
  /** One line was written for each, refused ones too. */
  readonly images: number;
  /** `reason` is `unreadable` or that of an unusable capture. */
  readonly refused: readonly { readonly key: string; readonly reason: string; readonly error: string }[];
}

const extractOptions = z.strictObject({
  ...datasetOptions.shape,
  ...engineOptions,
  sources: z.array(shortText).min(1),
  out: shortText.optional(),
  images: shortText.optional(),
});

type Entry = Omit<DatasetRow, 'subject' | 'line'> & { readonly subject: string | null };

interface Made {
  readonly template: Template;
  readonly pictures?: PictureFiles;
}

const unlabelled = (key: string, file: string): Entry => ({
  key,
  path: path.resolve(file),
  subject: null,
  hand: null,
  session: null,
  condition: null,
});

/** A folder whose names tell no subjects is still a folder of images. */
async function entriesOf(source: string, options: ExtractGraphsOptions): Promise<readonly Entry[]> {
  if (IMAGE_NAME.test(source)) return [unlabelled(source, source)];
  const { layout, pattern, columns } = options;
  try {
    const dataset = refuseBadRows(await readDataset(source, { layout, pattern, columns }));
    options.onDataset?.(dataset);
    return dataset.rows;
  } catch (error) {
    if (!(error instanceof UnknownLayoutError)) throw error;
    return (await listImages(source)).map((key) => unlabelled(key, path.join(source, key)));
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

function rowsOf(values: ArrayLike<number>, width: number): number[][] {
  const all = Array.from(values);
  return Array.from({ length: all.length / width }, (_, row) => all.slice(row * width, (row + 1) * width));
}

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

  const refused: ExtractedGraphs['refused'][number][] = [];
  async function* lines(recogniser: Recogniser): AsyncGenerator<string> {
    const extract = async (file: string, stem: string): Promise<Made> => {
      const { template, sample } = await recogniser.extract(file, { roi, withSample: images !== undefined });
      return {
        template,
        pictures: images && sample ? await writePictures({ template, sample }, file, images, stem) : undefined,
      };
    };
    const attempt = async (entry: Entry, at: number): Promise<{ entry: Entry; error?: unknown } & Partial<Made>> =>
      extract(entry.path, stems[at]).then(
        (made) => ({ entry, ...made }),
        (error: unknown) => ({ entry, error }),
      );
    let done = 0;
    for await (const found of pMapIterable(entries, attempt, { concurrency: concurrencyOf(recogniser) })) {
      const { key, subject, hand, session, condition, path: file } = found.entry;
      const labels = { key, subject, hand, session, condition };
      progress?.('Extracting', ++done, entries.length);
      if (found.template) yield lineOf({ ...labels, pictures: found.pictures, ...fieldsOf(found.template) });
      else {
        const reason = found.error instanceof UnusableCaptureError ? found.error.reason : 'unreadable';
        refused.push({ key, reason, error: refusalOf(found.error, [file]) });
        yield lineOf({ ...labels, embedding: null, graph: null, ...refused.at(-1) });
      }
    }
  }
  await withRecogniser(options, (recogniser) => writePrivate(out, lines(recogniser)));
  return { out, images: entries.length, refused };
}
