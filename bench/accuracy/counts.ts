/** What becomes of the shared images that have no manifest. */
import path from 'node:path';
import { listImages } from '../../research/datasets/folder.js';
import { distinct } from '../../research/datasets/labels.js';
import { NO_FIGURE } from '../../research/report/format.js';
import type { Extraction, Presentation, Presented, Recogniser } from '../../src/engine/types.js';
import { UnusableCaptureError } from '../../src/util/errors.js';
import { sharedPath } from '../baseline.js';

type Row = Record<string, string | number>;

export const UNLABELLED = ['wild/noir', 'wild/kinect', 'no-hand', 'odd', 'unusable'];

async function filesIn(folder: string): Promise<string[]> {
  return (await listImages(sharedPath('data', folder))).map((name) => sharedPath('data', folder, name));
}

/** The extraction, or the reason for its refusal. */
function attempt(recogniser: Recogniser, presentation: Presentation): Promise<(Extraction & Presented) | string> {
  return recogniser.extract(presentation).catch((error: unknown) => {
    if (error instanceof UnusableCaptureError) return error.reason;
    throw error;
  });
}

export async function countRow(recogniser: Recogniser, folder: string): Promise<Row> {
  const outcomes = await Promise.all((await filesIn(folder)).map((file) => attempt(recogniser, file)));
  const reasons = outcomes.filter((outcome) => typeof outcome === 'string').sort();
  const counts = distinct(reasons).map((reason) => `${reasons.filter((one) => one === reason).length} ${reason}`);
  return {
    set: folder,
    images: outcomes.length,
    accepted: outcomes.length - reasons.length,
    refused: counts.join(', ') || 0,
  };
}

/** The odd scenes and the bursts show person 002's left hand. */
async function outcomeRows(recogniser: Recogniser, presentations: [string, Presentation][]): Promise<Row[]> {
  const { template } = await recogniser.extract(sharedPath('data/dorsal/images/person_002_db1_L1.png'));
  const rows = presentations.map(async ([name, presentation]) => {
    const found = await attempt(recogniser, presentation);
    const isRefused = typeof found === 'string';
    const [comparison] = isRefused ? [] : await recogniser.compare(found.template, [template]);
    return {
      presentation: name,
      outcome: isRefused ? found : `${found.frames.used} of ${found.frames.given} used`,
      quality: isRefused ? NO_FIGURE : Math.round(found.template.quality),
      'score against person 002': comparison?.score.toFixed(1) ?? NO_FIGURE,
    };
  });
  return Promise.all(rows);
}

const named = (files: readonly string[]): [string, string][] => files.map((file) => [path.basename(file), file]);

export async function oddRows(recogniser: Recogniser): Promise<Row[]> {
  return outcomeRows(recogniser, named(await filesIn('odd')));
}

export async function burstRows(recogniser: Recogniser): Promise<Row[]> {
  const [arrival, swap] = [await filesIn('bursts/p002'), await filesIn('bursts/swap')];
  return outcomeRows(recogniser, [['p002, as a burst', arrival], ['swap, as a burst', swap], ...named(arrival)]);
}
