// Writes a report's folder. Its files name people and tell how alike their hands are, so they are the owner's alone.
import { createHash } from 'node:crypto';
import { constants, createReadStream, createWriteStream, rmSync } from 'node:fs';
import { access, mkdir, readdir, readFile, rename, rm } from 'node:fs/promises';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import pMap from 'p-map';
import { z } from 'zod';
import { isFile } from '../datasets/manifest.js';
import { shortText } from '../datasets/types.js';
import { errorsAsCsv } from '../evaluation/failures/errors.js';
import { analyse, type Analysis, type Background, differencesOf } from '../evaluation/figures/analysis.js';
import { type Metrics, METRICS_FORMAT, type SystemMetrics } from '../evaluation/metrics.js';
import type { ScoreSet } from '../evaluation/scores/score-set.js';
import { scoresAsCsv, scoresAsFourColumns } from '../evaluation/scores/score-writer.js';
import { InputError, messageOf } from '../../src/util/errors.js';
import { VERSION } from '../../src/util/package.js';
import { PLOT_FILE } from './chart.js';
import type { Pictures } from './errors.js';
import { numbered } from './format.js';
import { drawPage } from './page.js';
import { drawFailures, type PictureOptions, removePictures } from './pictures.js';
import { TABLE_CSV, tableFiles } from './table-files.js';

const METRICS_FILE = 'metrics.json';
const PAGE_FILE = 'report.html';
const ERRORS_FILE = /^errors(-\d+)?\.csv$/;

/** What `evaluate` and `report` have in common. */
export const outputOptions = z.strictObject({
  /** The folder to write to. It is made if need be. */
  out: shortText,
  title: z.string().optional(),
  /** Seeds the bootstrap, and a protocol's split. 1 by default. */
  seed: z.int().min(0).default(1),
  /** Draw the worst pairs and the refused images, in files and in the page, which are then biometric data. */
  withImages: z.boolean().optional(),
  /** Also write the scores in bob's four-column format. */
  bob: z.boolean().optional(),
});

type Output = z.output<typeof outputOptions>;

const scoresStem = (system: number): string => numbered('scores', system);

const errorsFile = (system: number): string => `${numbered('errors', system)}.csv`;

const bobFile = (system: number): string => `${scoresStem(system)}.bob.txt`;

/** Called before the long work, so that none is lost to a mistyped folder. */
export async function prepareFolder(folder: string): Promise<void> {
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await access(folder, constants.W_OK);
  } catch (error) {
    throw new InputError(`Cannot write to the folder ${folder}: ${messageOf(error)}`);
  }
}

/** Streams into a new file and then renames it, so that no half-written file ever bears the name. */
export async function writePrivate(
  file: string,
  chunks: Iterable<string | Buffer> | AsyncIterable<string>,
): Promise<void> {
  const partial = `${file}.${process.pid}.partial`;
  const discard = (): void => rmSync(partial, { force: true });
  process.once('exit', discard);
  try {
    await pipeline(chunks, createWriteStream(partial, { mode: 0o600, flags: 'wx' }));
    await rename(partial, file);
  } finally {
    process.off('exit', discard);
    discard();
  }
}

export async function sha256Of(file: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(file), hash);
  return hash.digest('hex');
}

export async function writeScores({ out }: Output, set: ScoreSet, system: number): Promise<Background['scoreFile']> {
  const name = `${scoresStem(system)}.csv`;
  await writePrivate(path.join(out, name), scoresAsCsv(set));
  return { name, sha256: await sha256Of(path.join(out, name)) };
}

/** Also writes the files that take every score, which the analysis does not keep. */
export async function analyseSystem(to: Output, set: ScoreSet, known: Background, system: number): Promise<Analysis> {
  if (to.bob) await writePrivate(path.join(to.out, bobFile(system)), scoresAsFourColumns(set));
  const analysis = analyse(set, known, to.seed);
  await writePrivate(path.join(to.out, errorsFile(system)), errorsAsCsv(set, analysis.metrics));
  return analysis;
}

/**
 * What `evaluate` wrote beside this score file, if that is unchanged since. It knows what scores cannot tell:
 * the model, whether it was trained on these images, their conditions, and the searches through the index.
 */
export async function findEarlierRun(scoreFile: string, sha256: string): Promise<Background | undefined> {
  // A file of this name may be any tool's.
  const metrics = await readFile(path.join(path.dirname(scoreFile), METRICS_FILE), 'utf8')
    .then((text) => JSON.parse(text) as Metrics | null)
    .catch(() => null);
  if (metrics?.formatVersion !== METRICS_FORMAT) return undefined;
  return (metrics.systems ?? [metrics]).find((system) => system.run && system.scoreFile.sha256 === sha256);
}

/** The score files that an evaluation left in a folder, and that its metrics.json describes. */
async function evaluatedFiles(folder: string): Promise<string[]> {
  const names = (await readdir(folder).catch(() => [])).filter((name) => /^scores(-\d+)?\.csv$/.test(name));
  const files = names.map((name) => path.resolve(folder, name)).filter(isFile);
  const runs = await Promise.all(files.map(async (file) => findEarlierRun(file, await sha256Of(file))));
  return files.filter((_, at) => runs[at]);
}

/** A report of these score files must cost neither one of them nor an evaluation. */
export async function refuseLosses({ out, bob }: Output, scores: readonly string[]): Promise<void> {
  const ofSystems = scores.flatMap((_, system) => [errorsFile(system), ...(bob ? [bobFile(system)] : [])]);
  const written = [TABLE_CSV, ...ofSystems].map((name) => path.resolve(out, name));
  const overwritten = scores.find((file) => written.includes(path.resolve(file)));
  if (overwritten) throw new InputError(`${overwritten} would be overwritten. Write to another folder.`);
  // An evaluation takes long to repeat, and lives on in the new metrics.json only as one of its systems.
  const kept = scores.map((file) => path.resolve(file));
  if ((await evaluatedFiles(out)).some((file) => !kept.includes(file))) {
    throw new InputError(`${out} holds the figures of another evaluation. Write to another folder.`);
  }
}

/** Returns what it wrote to metrics.json. */
export async function writeReport(
  analyses: readonly Analysis[],
  options: Output & PictureOptions & { source: 'evaluate' | 'report' },
): Promise<Metrics> {
  const { out, seed, source } = options;
  const systems = analyses.map(({ metrics }) => metrics);
  const overlaid = (source === 'report' || systems.length > 1) && { systems, differences: differencesOf(analyses) };
  const metrics: Metrics = { formatVersion: METRICS_FORMAT, version: VERSION, seed, ...systems[0], ...overlaid };
  const draw = (one: SystemMetrics, system: number): Promise<Pictures> => drawFailures(one, system, options);
  const pictures = options.withImages ? await pMap(systems, draw, { concurrency: 1 }) : undefined;
  const { page, plots } = drawPage(analyses, metrics, options.title, pictures);

  // An earlier report's plots and further systems would pass for parts of this one.
  const present = await readdir(out);
  const current = [...plots.keys(), ...systems.map((_, system) => errorsFile(system))];
  const isStale = (name: string): boolean =>
    (PLOT_FILE.test(name) || ERRORS_FILE.test(name)) && !current.includes(name);
  const stale = present.includes(METRICS_FILE) ? present.filter(isStale) : [];
  if (source === 'evaluate' && present.includes(`${scoresStem(systems.length)}.csv`)) {
    const earlier = (await evaluatedFiles(out)).map((file) => path.basename(file));
    stale.push(...earlier.filter((name) => !systems.some(({ scoreFile }) => scoreFile.name === name)));
  }
  for (const name of stale) await rm(path.join(out, name));
  if (present.includes(METRICS_FILE)) await removePictures(out);
  for (const { file, png } of pictures?.flatMap((own) => [...own.values()]) ?? []) {
    await prepareFolder(path.dirname(path.join(out, file)));
    await writePrivate(path.join(out, file), [png]);
  }
  const json = `${JSON.stringify(metrics, null, 2)}\n`;
  for (const [name, text] of [...plots, ...tableFiles(metrics), [PAGE_FILE, page], [METRICS_FILE, json]]) {
    await writePrivate(path.join(out, name), [text]);
  }
  return metrics;
}
