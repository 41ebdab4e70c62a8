/** The real data, and the classical baseline that lies beside it: maximum curvature with correlation. */
import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { program } from 'commander';
import { readDataset } from '../research/datasets/dataset.js';
import { writeManifest } from '../research/datasets/manifest.js';
import type { DatasetRow } from '../research/datasets/types.js';
import { packagePath } from '../src/util/package.js';
import { scratchFolder } from './harness.js';

export const sharedPath = (...parts: string[]): string => packagePath('..', 'shared', ...parts);

export const dorsalRows = async (manifest: string): Promise<readonly DatasetRow[]> =>
  (await readDataset(sharedPath('data/dorsal', manifest))).rows;

/** Debian installs OpenCV and SciPy for this interpreter. */
const PYTHON = process.env.PYTHON ?? '/usr/bin/python3';

/** All the references, over which the baseline spreads its work on each probe; probes enough for a second or more. */
const RUNS = {
  usual: { probes: 8, flags: [] },
  anyRotation: { probes: 2, flags: ['--equal-area', '--rotation', '180'] },
};

/** CPU times on one core, as the baseline itself reports them. */
export async function timeBaseline(run: keyof typeof RUNS): Promise<{ imageMs: number; pairMs: number }> {
  const { probes, flags } = RUNS[run];
  const folder = scratchFolder();
  const manifest = path.join(folder, 'probes.csv');
  await writeManifest(manifest, (await dorsalRows('test-probes.csv')).slice(0, probes));
  const inputs = [sharedPath('baseline/maximum_curvature.py'), sharedPath('data/dorsal/test-references.csv'), manifest];
  const { stdout } = await promisify(execFile)(PYTHON, [...inputs, path.join(folder, 'scores.csv'), ...flags]).catch(
    (error: Error) =>
      program.error(`The baseline needs ${PYTHON}, or PYTHON, with OpenCV and SciPy.\n${error.message}`),
  );
  const [imageMs, pairMs] = [...stdout.matchAll(/([\d.]+) ms/g)].map((found) => Number(found[1]));
  return { imageMs, pairMs };
}
