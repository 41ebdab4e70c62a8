import { examine, stagesIfUsable } from '../../src/engine/extract.js';
import { openEngine } from '../../src/engine/local.js';
import { loadModel } from '../../src/engine/model-file.js';
import { cohortFactor, lowered } from '../../verify/cohort.js';

const model = await loadModel();
const scale = model.calibration;

export const engine = await openEngine(model);
export const { finder, matcher } = engine;

export const examined = (image, options) => examine(image, engine, options);

/** Undefined for an image that is refused. */
export function templateOf(image, options) {
  const stages = stagesIfUsable(image, engine, options);
  return stages && matcher.template(stages.pattern);
}

/** A refused image scores 0. */
export const scoreOf = (a, b) => (a && b ? matcher.compare(a, b).score : 0);

/** The highest score between any two of these hands, in a gallery of the others. */
export async function highestAfterCohort(templates) {
  const scores = templates.map((a) => templates.map((b) => (a === b ? 0 : scoreOf(a, b))));
  const cohortOf = (own) => ({
    hands: templates.length,
    rivals: async (count, leftOut) =>
      scores[own]
        .map((score, pseudonym) => ({ score, pseudonym }))
        .filter(({ pseudonym }) => !leftOut.includes(pseudonym))
        .sort((a, b) => b.score - a.score)
        .slice(0, count),
  });
  const after = async (score, a, b) =>
    lowered(scale, score, await cohortFactor(scale, { score, leftOut: [a, b] }, cohortOf(a), async () => cohortOf(b)));
  return Math.max(...(await Promise.all(scores.flatMap((row, a) => row.map((score, b) => after(score, a, b))))));
}

/** A plane as the raw frame of an 8-bit camera. */
export const rawFrame = ({ width, height, data }) => ({
  width,
  height,
  data: Uint8ClampedArray.from(data, (level) => 255 * level),
});
