/** Whether a camera mirrors or stretches its picture, found by undoing each and searching for the hand in view. */
import { recordEvent } from '../db/tables/audit.js';
import { readImage } from '../src/engine/presentation.js';
import type { ImageSource, RawFrame } from '../src/engine/types.js';
import { drawPlane, type Plane, sampleAt } from '../src/image/plane.js';
import { DEFAULT_FPIR } from '../src/match/score.js';
import { UnusableCaptureError } from '../src/util/errors.js';
import type { DecisionContext } from './hand-score.js';
import { searchAndDecide } from './identify.js';

/** How many times too wide a picture may be: as 4:3 shown at 16:9 is, or a square, and the reverse. */
const STRETCHES = [1, 4 / 3, 3 / 4, 16 / 9, 9 / 16];

const TRIALS = STRETCHES.flatMap((stretch) => [false, true].map((mirrored) => ({ mirrored, stretch })));

export interface Geometry {
  /** Whether an enrolled hand was found in any trial. If not, the rest says nothing. */
  readonly recognised: boolean;
  readonly mirrored: boolean;
  /** About how many times too wide the picture is for its height. */
  readonly stretch: number;
}

function undone(image: Plane, { mirrored, stretch }: (typeof TRIALS)[number]): RawFrame {
  const { width, height, data } = drawPlane(Math.floor((image.width - 1) / stretch), image.height - 1, (x, y) =>
    sampleAt(image, mirrored ? image.width - 1 - (x + 0.5) * stretch : x * stretch, y),
  );
  return { width, height, data: Uint8ClampedArray.from(data, (level) => 255 * level) };
}

type Passed = (typeof TRIALS)[number] & { readonly margin: number };

/** The matcher forgives much stretch, so the best trial may be the wrong one. The middle of those that pass is not. */
function likeliestOf(passed: readonly Passed[]): Omit<Geometry, 'recognised'> {
  const { mirrored } = passed.reduce((best, trial) => (trial.margin > best.margin ? trial : best));
  const own = passed.filter((trial) => trial.mirrored === mirrored);
  const spreadAbout = (centre: number): number =>
    own.reduce((sum, { stretch, margin }) => sum + margin * Math.log(stretch / centre) ** 2, 0);
  return { mirrored, stretch: STRETCHES.reduce((best, next) => (spreadAbout(next) < spreadAbout(best) ? next : best)) };
}

/** It names nobody and is no decision, so the audit trail has it as `aim`, and never as a match. */
export async function checkGeometry(context: DecisionContext, source: ImageSource, actor?: string): Promise<Geometry> {
  const image = await readImage(source);
  const passed: Passed[] = [];
  for (const trial of TRIALS) {
    const extraction = await context.recogniser.extract(undone(image, trial)).catch((error: unknown) => {
      if (!(error instanceof UnusableCaptureError)) throw error;
    });
    if (!extraction) continue;
    const { verdict } = await searchAndDecide(context, extraction.template, {
      fpir: DEFAULT_FPIR / TRIALS.length,
      top: 1,
    });
    if (verdict.passed) passed.push({ ...trial, margin: verdict.passed.score - verdict.threshold });
  }
  const recognised = passed.length > 0;
  await recordEvent(context.vault, { action: 'aim', outcome: recognised ? 'recognised' : 'not-recognised', actor });
  return { recognised, ...(recognised ? likeliestOf(passed) : TRIALS[0]) };
}
