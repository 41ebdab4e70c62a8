import { readFileSync } from 'node:fs';
import path from 'node:path';
import { parseHTML } from 'linkedom';
import sharp from 'sharp';
import { afterAll } from 'vitest';
import { evaluate } from '../../research/evaluation/evaluate.js';
import { syntheticPng } from '../../research/synthetic/capture.js';
import { openRecogniser } from '../../src/engine/open.js';
import { scratchFolders } from './data.js';
import { writeTree } from './scores.js';

export const PEOPLE = [1, 2, 3, 4, 5];

export const lines = (out) =>
  readFileSync(path.join(out, 'scores.csv'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => line.split(','));

export const pageIn = (out) => parseHTML(readFileSync(path.join(out, 'report.html'), 'utf8')).document;

/** Call at the top of a test file. Each person has a reference and a probe, and two more probes are unusable. */
export async function smallDataset() {
  const scratch = scratchFolders();
  const recogniser = await openRecogniser();
  afterAll(() => recogniser.close());
  const black = await sharp({ create: { width: 300, height: 240, channels: 3, background: 'black' } })
    .png()
    .toBuffer();
  const files = { 'black.png': black, 'cut.png': black.subarray(0, 40) };
  for (const n of PEOPLE) for (const shot of [1, 2]) files[`${n}-${shot}.png`] = await syntheticPng(n, shot, 'fist');
  const manifest = (shot) => `path,subject,hand\n${PEOPLE.map((n) => `${n}-${shot}.png,subject-${n},left\n`).join('')}`;
  const refused = 'black.png,subject-1,left\ncut.png,subject-2,left\n';
  const folder = writeTree(scratch(), { ...files, 'references.csv': manifest(1), 'probes.csv': manifest(2) + refused });
  const manifests = { references: path.join(folder, 'references.csv'), probes: path.join(folder, 'probes.csv') };

  /** The real recogniser with some of its members replaced. */
  const altered = (members) =>
    new Proxy(recogniser, { get: (real, name) => members[name] ?? real[name]?.bind?.(real) ?? real[name] });

  async function run(options) {
    const out = path.join(scratch(), 'out');
    return { out, metrics: await evaluate({ recogniser, out, ...options }) };
  }
  return { scratch, recogniser, folder, manifests, altered, run };
}
