import path from 'node:path';
import { z } from 'zod';
import { isFile, locateImage } from '../datasets/manifest.js';
import { shortText } from '../datasets/types.js';
import { type Analysis, tellApart } from '../evaluation/figures/analysis.js';
import { splitOf, summariseSplits } from '../evaluation/figures/repeats.js';
import { MAX_SYSTEMS, type Metrics } from '../evaluation/metrics.js';
import { readScores } from '../evaluation/scores/score-reader.js';
import { checked } from '../../src/util/arguments.js';
import { InputError } from '../../src/util/errors.js';
import {
  analyseSystem,
  findEarlierRun,
  outputOptions,
  prepareFolder,
  refuseLosses,
  sha256Of,
  writeReport,
} from './output.js';
import type { FilesOf } from './pictures.js';

const reportOptions = outputOptions.extend({
  /** One file per system. */
  scores: z.array(shortText).readonly(),
  /** The systems' names, in the same order. */
  names: z.array(shortText).readonly().optional(),
  /** With `withImages`: the folder that the keys are relative to. The current one by default. */
  imageRoot: shortText.default('.'),
  /** With `withImages`: the images are crops of skin already. */
  roi: z.boolean().optional(),
});

export type ReportOptions = z.input<typeof reportOptions>;

type Settings = z.output<typeof reportOptions>;

/** `conditions` holds those of the earlier files' images, for a file that has no column of them. */
async function analyseFile(options: Settings, system: number, conditions: Map<string, string>): Promise<Analysis> {
  const file = options.scores[system];
  const { set, splits, attacksLeftOut } = await readScores(file, conditions);
  const repeats = splits.length > 1 ? summariseSplits(splits.map((split) => splitOf(split, false, null))) : null;
  const scoreFile = { name: path.basename(file), sha256: await sha256Of(file) };
  const earlier = await findEarlierRun(file, scoreFile.sha256);
  const name = options.names?.[system] ?? earlier?.name ?? path.parse(file).name;
  await prepareFolder(options.out);
  return analyseSystem(options, set, { repeats, ...earlier, name, scoreFile, attacksLeftOut }, system);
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
  const settings = checked('The options of report', reportOptions, options);
  const { scores, names, imageRoot } = settings;
  if (scores.length < 1 || scores.length > MAX_SYSTEMS) throw new InputError(`Give 1 to ${MAX_SYSTEMS} score files.`);
  if (names && names.length !== scores.length) throw new InputError('Give one name for each score file, or none.');
  await refuseLosses(settings, scores);
  const found: Analysis[] = [];
  const conditions = new Map<string, string>();
  for (const system of scores.keys()) found.push(await analyseFile(settings, system, conditions));
  return writeReport(tellApart(found, scores), { ...settings, filesOf: filesIn(imageRoot), source: 'report' });
}
