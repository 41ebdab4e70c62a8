// Writes a report's folder. Its files name people and tell how alike their hands are, so they are the owner's alone.
import { createHash } from 'node:crypto';
import { constants, createReadStream, createWriteStream } from 'node:fs';
import { access, mkdir, readdir, rename, rm } from 'node:fs/promises';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { InputError, messageOf } from '../../src/util/errors.js';
import type { Analysis } from './analysis.js';
import type { Metrics } from './metrics.js';
import { PLOT_FILE } from '../report/figures.js';
import { drawPage, type PageOptions } from '../report/page.js';

export const SCORES_FILE = 'scores.csv';
export const METRICS_FILE = 'metrics.json';
const PAGE_FILE = 'report.html';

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
export async function writePrivate(file: string, chunks: Iterable<string>): Promise<void> {
  const partial = `${file}.${process.pid}.partial`;
  try {
    await pipeline(chunks, createWriteStream(partial, { mode: 0o600, flags: 'wx' }));
    await rename(partial, file);
  } finally {
    await rm(partial, { force: true });
  }
}

export async function sha256Of(file: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(file), hash);
  return hash.digest('hex');
}

export async function writeReport(
  folder: string,
  metrics: Metrics,
  analyses: readonly Analysis[],
  options: PageOptions,
): Promise<void> {
  const { page, plots } = drawPage(analyses, options);
  const present = await readdir(folder);
  // An earlier report's plot that this one does not draw would pass for a part of it.
  const stale = present.includes(METRICS_FILE)
    ? present.filter((name) => PLOT_FILE.test(name) && !plots.has(name))
    : [];
  for (const name of stale) await rm(path.join(folder, name));
  const files = [...plots, [PAGE_FILE, page], [METRICS_FILE, `${JSON.stringify(metrics, null, 2)}\n`]];
  for (const [name, text] of files) await writePrivate(path.join(folder, name), [text]);
}
