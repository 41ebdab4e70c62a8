import path from 'node:path';
import pMap from 'p-map';
import { z } from 'zod';
import { shortText } from '../datasets/dataset.js';
import { isFile, locateImage } from '../datasets/manifest.js';
import { analyse, type Analysis, tellApart } from '../evaluation/figures/analysis.js';
import { figuresOfSplit, summariseSplits } from '../evaluation/figures/repeats.js';
import { MAX_SYSTEMS, type Metrics } from '../evaluation/metrics.js';
import { readScores } from '../evaluation/scores/score-reader.js';
import { checked } from '../../src/util/arguments.js';
import { InputError } from '../../src/util/errors.js';
import type { Pictures } from './errors.js';
import {
  bobFile,
  errorsFile,
  evaluatedFiles,
  findEarlierRun,
  type OutputOptions,
  outputOptions,
  prepareFolder,
  sha256Of,
  writeBobScores,
  writeErrors,
  writeReport,
} from './output.js';
import { drawFailures, type FilesOf } from './pictures.js';
import { TABLE_CSV } from './table-files.js';

export interface ReportOptions extends OutputOptions {
  /** One file per system. */
  readonly scores: readonly string[];
  /** The systems' names, in the same order. */
  readonly names?: readonly string[];
  /** With `withImages`: the folder that the keys are relative to. The current one by default. */
  readonly imageRoot?: string;
  /** With `withImages`: the images are crops of skin already. */
  readonly roi?: boolean;
}

const reportOptions = z.strictObject({
  ...outputOptions,
  scores: z.array(shortText),
  names: z.array(shortText).optional(),
  imageRoot: shortText.default('.'),
  roi: z.boolean().optional(),
});

function checkSystems({ scores, names, out, bob }: ReportOptions): void {
  if (scores.length < 1 || scores.length > MAX_SYSTEMS) throw new InputError(`Give 1 to ${MAX_SYSTEMS} score files.`);
  if (names && names.length !== scores.length) throw new InputError('Give one name for each score file, or none.');
  const ofSystems = scores.flatMap((_, system) => [errorsFile(system), ...(bob ? [bobFile(system)] : [])]);
  const written = [TABLE_CSV, ...ofSystems].map((name) => path.resolve(out, name));
  const overwritten = scores.find((file) => written.includes(path.resolve(file)));
  if (overwritten) throw new InputError(`${overwritten} would be overwritten. Write to another folder.`);
}

/** An evaluation takes long to repeat, and lives on in the new metrics.json only as one of its systems. */
async function checkFolder({ scores, out }: ReportOptions): Promise<void> {
  const kept = scores.map((file) => path.resolve(file));
  if ((await evaluatedFiles(out)).some((file) => !kept.includes(file))) {
    throw new InputError(`${out} holds the figures of another evaluation. Write to another folder.`);
  }
}

/** `conditions` holds those of the earlier files' images, for a file that has no column of them. */
async function analyseFile(
  options: ReportOptions,
  system: number,
  seed: number,
  conditions: Map<string, string>,
): Promise<Analysis> {
  const file = options.scores[system];
  const { set, splits, attacksLeftOut } = await readScores(file, conditions);
  const figures = splits.map((split) => ({
    seed: split.seed,
    seenInTraining: null,
    figures: figuresOfSplit(split.set, false),
  }));
  const repeats = splits.length > 1 ? summariseSplits(figures) : null;
  const scoreFile = { name: path.basename(file), sha256: await sha256Of(file) };
  const earlier = await findEarlierRun(file, scoreFile.sha256);
  const name = options.names?.[system] ?? earlier?.name ?? path.parse(file).name;
  await prepareFolder(options.out);
  await writeBobScores(options, set, system);
  const analysis = analyse(set, { repeats, ...earlier, name, scoreFile, attacksLeftOut }, seed);
  await writeErrors(options, set, analysis.metrics, system);
  return analysis;
}

/** A burst or a fused reference joins its keys. */
function filesIn(imageRoot: string): FilesOf {
  return ({ key }) =>
    (isFile(path.resolve(imageRoot, key)) ? [key] : key.split(' + ')).map((own) => {
      try {
        return locateImage(imageRoot, own);
      } catch {
        throw new InputError(
          `There is no image ${own} in ${imageRoot}. Give the folder that holds it with --image-root.`,
        );
      }
    });
}

/** Draws one report from score files, with the systems overlaid. Returns what it wrote to metrics.json. */
export async function report(options: ReportOptions): Promise<Metrics> {
  const { scores, out, title, seed, withImages, imageRoot, roi } = checked(
    'The options of report',
    reportOptions,
    options,
  );
  checkSystems(options);
  await checkFolder(options);
  const found: Analysis[] = [];
  const conditions = new Map<string, string>();
  for (const system of scores.keys()) found.push(await analyseFile(options, system, seed, conditions));

  const analyses = tellApart(found, scores);
  const draw = ({ metrics }: Analysis, system: number): Promise<Pictures> =>
    drawFailures(metrics, system, filesIn(imageRoot), { roi });
  const pictures = withImages ? await pMap(analyses, draw, { concurrency: 1 }) : undefined;
  return writeReport(analyses, { out, title, seed, pictures, source: 'report' });
}
