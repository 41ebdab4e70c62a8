import path from 'node:path';
import { isFile, locateImage } from '../datasets/manifest.js';
import { InputError } from '../../src/util/errors.js';
import { analyse, type Analysis } from './analysis.js';
import { findEarlierRun } from './earlier-run.js';
import { type Metrics, METRICS_FORMAT } from './metrics.js';
import { prepareFolder, SCORES_FILE, sha256Of, writePrivate, writeReport } from './output.js';
import { loadPictures } from './pictures.js';
import { readScores } from './score-reader.js';
import { scoresAsFourColumns } from './score-writer.js';
import { VERSION } from '../../src/util/package.js';

/** As many as a plot can tell apart. */
const MAX_SYSTEMS = 12;

/** What `evaluate` and `report` have in common. */
export interface OutputOptions {
  /** The folder to write to. It is made if need be. */
  readonly out: string;
  readonly title?: string;
  /** Seeds the bootstrap, and a protocol's split. 1 by default. */
  readonly seed?: number;
  /** Put pictures of the worst pairs into the page, which is then biometric data. */
  readonly withImages?: boolean;
  /** Also write the scores in bob's four-column format. */
  readonly bob?: boolean;
}

export interface ReportOptions extends OutputOptions {
  /** One file a system. */
  readonly scores: readonly string[];
  /** The systems' names, in the same order. */
  readonly names?: readonly string[];
  /** With `withImages`: the folder that the keys are relative to. The current one by default. */
  readonly imageRoot?: string;
}

export const bobFile = (system: number): string => `scores${system > 0 ? `-${system + 1}` : ''}.bob.txt`;

function checkSystems({ scores, names, out, bob }: ReportOptions): void {
  if (scores.length < 1 || scores.length > MAX_SYSTEMS) throw new InputError(`Give 1 to ${MAX_SYSTEMS} score files.`);
  if (names && names.length !== scores.length) throw new InputError('Give one name for each score file, or none.');
  const written = bob ? scores.map((_, system) => path.resolve(out, bobFile(system))) : [];
  const overwritten = scores.find((file) => written.includes(path.resolve(file)));
  if (overwritten) throw new InputError(`${overwritten} would be overwritten. Write to another folder.`);
}

/** An evaluation takes long to repeat, and lives on in the new metrics.json only as one of its systems. */
async function checkFolder({ scores, out }: ReportOptions): Promise<void> {
  const held = path.resolve(out, SCORES_FILE);
  if (!isFile(held) || scores.some((file) => path.resolve(file) === held)) return;
  if (await findEarlierRun(held, await sha256Of(held))) {
    throw new InputError(`${out} holds the figures of another evaluation. Write to another folder.`);
  }
}

/** Systems that would share a name go by their files instead. */
function tellApart(analyses: readonly Analysis[], files: readonly string[]): Analysis[] {
  return analyses.map((analysis, at) => {
    const isShared = analyses.some((other) => other !== analysis && other.metrics.name === analysis.metrics.name);
    return isShared ? { ...analysis, metrics: { ...analysis.metrics, name: files[at] } } : analysis;
  });
}

async function analyseFile(options: ReportOptions, system: number, seed: number): Promise<Analysis> {
  const file = options.scores[system];
  const set = await readScores(file);
  const scoreFile = { name: path.basename(file), sha256: await sha256Of(file) };
  const earlier = await findEarlierRun(file, scoreFile.sha256);
  const name = options.names?.[system] ?? earlier?.name ?? path.parse(file).name;
  await prepareFolder(options.out);
  if (options.bob) await writePrivate(path.join(options.out, bobFile(system)), scoresAsFourColumns(set));
  return analyse(set, { ...earlier, name, scoreFile }, seed);
}

/** Draws one report from score files, with the systems overlaid. Returns what it wrote to metrics.json. */
export async function report(options: ReportOptions): Promise<Metrics> {
  const { scores, out, title, seed = 1, withImages, imageRoot = '.' } = options;
  checkSystems(options);
  await checkFolder(options);
  const found: Analysis[] = [];
  for (const system of scores.keys()) found.push(await analyseFile(options, system, seed));

  const analyses = tellApart(found, scores);
  const systems = analyses.map(({ metrics }) => metrics);
  const fileOf = ({ key }: { key: string }): string => {
    try {
      return locateImage(imageRoot, key);
    } catch {
      throw new InputError(
        `There is no image ${key} in ${imageRoot}. Give the folder that holds it with --image-root.`,
      );
    }
  };
  const pictures = withImages ? await Promise.all(systems.map((system) => loadPictures(system, fileOf))) : undefined;
  const metrics: Metrics = { formatVersion: METRICS_FORMAT, version: VERSION, seed, ...systems[0], systems };
  await writeReport(out, metrics, analyses, { title, seed, pictures });
  return metrics;
}
