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

/** The matcher forgives some stretch, so a trial must score this many times what a simpler one did to replace it. */
const CLEARLY_BETTER = 1.2;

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

/** It names nobody and is no decision, so the audit trail has it as `aim`, and never as a match. */
export async function checkGeometry(context: DecisionContext, source: ImageSource, actor?: string): Promise<Geometry> {
  const image = await readImage(source);
  let best = { score: 0, ...TRIALS[0] };
  for (const trial of TRIALS) {
    const extraction = await context.recogniser.extract(undone(image, trial)).catch((error: unknown) => {
      if (!(error instanceof UnusableCaptureError)) throw error;
    });
    if (!extraction) continue;
    const { verdict } = await searchAndDecide(context, extraction.template, {
      fpir: DEFAULT_FPIR / TRIALS.length,
      top: 1,
    });
    const score = verdict.passed?.score ?? 0;
    if (score > CLEARLY_BETTER * best.score) best = { score, ...trial };
  }
  const { score, ...trial } = best;
  await recordEvent(context.vault, { action: 'aim', outcome: score > 0 ? 'recognised' : 'not-recognised', actor });
  return { recognised: score > 0, ...trial };
}
