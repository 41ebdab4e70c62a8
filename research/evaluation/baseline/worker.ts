/** The baseline's work as a thread's tasks. Only here does it reach into the engine, for its hand frame and its skin. */
import { decodeSample } from '../../../src/engine/sample.js';
import { framePixels } from '../../../src/image/hand-frame.js';
import { resize } from '../../../src/image/opencv.js';
import { findRidges } from '../../../src/image/ridges.js';
import { task } from '../../../src/util/threads.js';
import { SIDE } from './centre-lines.js';
import { type BaselinePattern, patternOf } from './pattern.js';
import { correlate } from './search.js';

export const describe = task(async (sample: Uint8Array) => {
  const crop = await decodeSample(sample);
  return patternOf({ image: resize(framePixels(crop), SIDE, SIDE), skin: resize(findRidges(crop).weight, SIDE, SIDE) });
});

/** The method fuses nothing, so of several frames or samples the best pair counts. */
export const compare = task((frames: readonly BaselinePattern[], references: readonly BaselinePattern[][]) => {
  const byFrame = frames.map((frame) => correlate(frame, references.flat()));
  return references.map((samples) => Math.max(...byFrame.flatMap((scores) => scores.splice(0, samples.length))));
});
