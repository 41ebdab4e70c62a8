/** Times the classical baseline, maximum curvature with correlation, which lies beside the real data. */
import { execFile } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { readDataset } from '../research/datasets/dataset.js';
import { writeManifest } from '../research/datasets/manifest.js';
import { packagePath } from '../src/util/package.js';

export const sharedPath = (...parts: string[]): string => packagePath('..', 'shared', ...parts);

/** It needs NumPy, SciPy and OpenCV, which Debian installs for this interpreter. */
const PYTHON = process.env.PYTHON ?? '/usr/bin/python3';

/** All the references, over which the baseline spreads its work on each probe; probes enough for a second or more. */
const PROBES = { usual: 8, anyRotation: 2 };

export interface BaselineTimes {
  readonly imageMs: number;
  readonly pairMs: number;
  readonly anyRotationPairMs: number;
}

async function run(folder: string, probes: number, options: string[]): Promise<number[]> {
  const { rows } = await readDataset(sharedPath('data/dorsal/test-probes.csv'));
  const [manifest, scores] = [path.join(folder, `${probes}.csv`), path.join(folder, 'scores.csv')];
  await writeManifest(manifest, rows.slice(0, probes));
  const inputs = [sharedPath('baseline/maximum_curvature.py'), sharedPath('data/dorsal/test-references.csv'), manifest];
  const { stdout } = await promisify(execFile)(PYTHON, [...inputs, scores, ...options]);
  return [...stdout.matchAll(/([\d.]+) ms/g)].map((found) => Number(found[1]));
}

/** CPU times on one core, as the baseline itself reports them. */
export async function timeBaseline(): Promise<BaselineTimes> {
  const folder = await mkdtemp(path.join(tmpdir(), 'veingraph-baseline-'));
  try {
    const [imageMs, pairMs] = await run(folder, PROBES.usual, []);
    const [, anyRotationPairMs] = await run(folder, PROBES.anyRotation, ['--equal-area', '--rotation', '180']);
    return { imageMs, pairMs, anyRotationPairMs };
  } finally {
    await rm(folder, { recursive: true });
  }
}
