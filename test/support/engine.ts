import { examine, stagesIfUsable } from '../../src/engine/extract.js';
import { openEngine } from '../../src/engine/local.js';
import { loadModel } from '../../src/engine/model-file.js';

export const engine = await openEngine(await loadModel());
export const { finder, matcher } = engine;

export const examined = (image, options) => examine(image, engine, options);

/** Undefined for an image that is refused. */
export function templateOf(image, options) {
  const stages = stagesIfUsable(image, engine, options);
  return stages && matcher.template(stages.pattern);
}

/** A refused image scores 0. */
export const scoreOf = (a, b) => (a && b ? matcher.compare(a, b).score : 0);

/** A plane as the raw frame of an 8-bit camera. */
export const rawFrame = ({ width, height, data }) => ({
  width,
  height,
  data: Uint8ClampedArray.from(data, (level) => 255 * level),
});
