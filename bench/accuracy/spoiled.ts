/** Three good frames and a spoiled one, as a burst and as an enrolment, against an earlier capture. */
import { readdir } from 'node:fs/promises';
import path from 'node:path';
import type { Presentation, Recogniser } from '../../src/engine/types.js';
import { SAME_HAND } from '../../verify/hand-score.js';
import { sharedPath } from '../baseline.js';
import type { Recorder } from './findings.js';
import { filesIn, reasonOf } from './unlabelled.js';

/** A trial fails if it keeps less than this share of the score that the good frames reach alone. */
const LEAST_KEPT = 0.75;

export async function measureSpoiled(recogniser: Recogniser, record: Recorder): Promise<void> {
  const kept: number[] = [];
  const halves = { matched: 0, refused: 0, unmatched: 0 };
  for (const person of await readdir(sharedPath('data/spoiled'))) {
    const files = await filesIn(`spoiled/${person}`);
    const named = (pattern: RegExp): string[] => files.filter((file) => pattern.test(path.basename(file)));
    const { template: reference } = await recogniser.extract(named(/^reference/));
    const good = named(/^good/);
    const scoreOf = (job: 'extract' | 'capture', frames: Presentation): Promise<number | string> =>
      recogniser[job](frames).then(
        async ({ template }) => (await recogniser.compare(template, [reference]))[0].score,
        reasonOf,
      );
    for (const job of ['extract', 'capture'] as const) {
      const alone = Number(await scoreOf(job, good));
      for (const spoiled of named(/^(?!good|reference|half-out)/)) {
        const score = Number(await scoreOf(job, [spoiled, ...good]));
        kept.push(score >= SAME_HAND ? score / alone : 0);
      }
    }
    const half = await scoreOf('extract', named(/^half-out/));
    halves[typeof half === 'string' ? 'refused' : half >= SAME_HAND ? 'matched' : 'unmatched']++;
  }
  const failed = kept.filter((share) => share < LEAST_KEPT).length;
  const row = { trials: kept.length, failed, 'least share kept': Math.min(...kept).toFixed(2) };
  record.row('Bursts and enrolments with one spoiled frame', row);
  record.row('Half a hand alone', halves);
  record.figure('bursts and enrolments that fail', failed);
  record.figure('halves that are accepted and do not match', halves.unmatched);
}
