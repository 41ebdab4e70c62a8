/** What becomes of the shared images that have no manifest. */
import path from 'node:path';
import pMap from 'p-map';
import { listImages } from '../../research/datasets/folder.js';
import { distinct } from '../../research/datasets/labels.js';
import { NO_FIGURE } from '../../research/report/format.js';
import type { Extraction, Presentation, Recogniser } from '../../src/engine/types.js';
import { InputError, UnusableCaptureError } from '../../src/util/errors.js';
import { SAME_HAND } from '../../verify/hand-score.js';
import { sharedPath } from '../baseline.js';
import type { Recorder } from './findings.js';
import { OF_PERSON_002 } from './sets.js';

interface Outcome {
  readonly name: string;
  /** The extraction, or the reason why there is none. */
  readonly found: Extraction | string;
}

export async function filesIn(folder: string): Promise<string[]> {
  return (await listImages(sharedPath('data', folder))).map((name) => sharedPath('data', folder, name));
}

async function presentationsOf(set: string): Promise<[name: string, Presentation][]> {
  const files = await filesIn(set === 'bursts' ? 'bursts/p002' : set);
  const singles = files.map((file): [string, string] => [path.basename(file), file]);
  if (set !== 'bursts') return singles;
  return [['p002 as a burst', files], ['swap as a burst', await filesIn('bursts/swap')], ...singles];
}

export function reasonOf(error: unknown): string {
  if (error instanceof UnusableCaptureError) return error.reason;
  if (error instanceof InputError) return 'unreadable';
  throw error;
}

function recordCounts(outcomes: readonly Outcome[], record: Recorder): void {
  const reasons = outcomes.flatMap(({ found }) => (typeof found === 'string' ? found : [])).sort();
  const count = (reason: string): number => reasons.filter((one) => one === reason).length;
  const accepted = outcomes.length - reasons.length;
  const refused = distinct(reasons).map((reason) => `${count(reason)} ${reason}`);
  record.row('Images with no labels', { images: outcomes.length, accepted, refused: refused.join(', ') || 0 });
  record.figure('images accepted', accepted);
  record.figure('images not refused as no-hand', outcomes.length - count('no-hand'));
}

async function recordMatches(recogniser: Recogniser, outcomes: readonly Outcome[], record: Recorder): Promise<void> {
  const { template: reference } = await recogniser.extract(sharedPath('data/dorsal/images/person_002_db1_L1.png'));
  let unmatched = 0;
  for (const { name, found } of outcomes) {
    const isRefused = typeof found === 'string';
    const [comparison] = isRefused ? [] : await recogniser.compare(found.template, [reference]);
    const outcome = isRefused ? found : comparison.score >= SAME_HAND ? 'match' : 'no match';
    if (outcome !== 'match') unmatched++;
    record.figure(name, outcome);
    const score = comparison?.score.toFixed(1) ?? NO_FIGURE;
    record.row("Presentations against one image of person 002's left hand", { presentation: name, outcome, score });
  }
  record.figure('images that do not match', unmatched);
}

export async function measureUnlabelled(recogniser: Recogniser, set: string, record: Recorder): Promise<void> {
  const outcomes = await pMap(await presentationsOf(set), async ([name, presentation]) => ({
    name,
    found: await recogniser.extract(presentation).catch(reasonOf),
  }));
  return OF_PERSON_002.includes(set) ? recordMatches(recogniser, outcomes, record) : recordCounts(outcomes, record);
}
