/** The baseline's work as a thread's tasks. */
import { task } from '../../../src/util/threads.js';
import { inputOf } from './hand.js';
import { type BaselinePattern, patternOf } from './pattern.js';
import { correlate } from './search.js';

export const describe = task(async (sample: Uint8Array) => patternOf(await inputOf(sample)));

/** The method fuses nothing, so of several frames or samples the best pair counts. */
export const compare = task((frames: readonly BaselinePattern[], references: readonly BaselinePattern[][]) => {
  const byFrame = frames.map((frame) => correlate(frame, references.flat()));
  return references.map((samples) => Math.max(...byFrame.flatMap((scores) => scores.splice(0, samples.length))));
});
