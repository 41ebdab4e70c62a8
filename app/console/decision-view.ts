import type { Identification, Verification } from '../server/schemas/results.js';
import { scoreText } from '../shared/display.js';
import { post, type Query } from './api.js';
import type { Capture } from './capture-picker.js';
import { type Child, nameOf } from './dom.js';
import { figures, qualityWords, reasonWords } from './words.js';
import { twoHands } from './hand-view.js';
import { notice } from './states.js';

/** A later verdict on a camera's capture could be taken for one on the next person at the sensor. */
const CAMERA_VERDICT_MS = 10_000;

export function askDecision<Result>(path: string, query: Query, { frames, fromCamera }: Capture): Promise<Result> {
  const timeoutMs = fromCamera ? CAMERA_VERDICT_MS : undefined;
  return post(path, frames, { query: { ...query, explain: true }, timeoutMs });
}

/** The verdict on a capture that may not match, whatever its score. */
export function barred(reason: string, advice?: string, subject?: string): HTMLElement {
  const title =
    subject === undefined || reason === 'different-hands' || advice ? 'No match' : ['No access for ', nameOf(subject)];
  return notice('bad', title, advice ?? `${reasonWords(reason)}.`);
}

/** What a verification and an identification both show under their verdict. */
export function grounds(
  decision: Verification | Identification,
  score: number | undefined,
  referenceCaption: Child,
): Child {
  const { threshold, quality, frames, reason, explanation } = decision;
  const advice = explanation?.probe.advice;
  return [
    advice && !explanation.reference && !reason && notice('warn', 'The capture could be better', advice),
    explanation && twoHands(explanation, explanation.reference || reason ? referenceCaption : 'No matching hand'),
    figures({
      Score: score === undefined ? '–' : scoreText(score, threshold),
      'Needed to match': threshold.toFixed(1),
      'Matched nodes': explanation?.reference
        ? `${explanation.pairs.length} of ${explanation.probe.nodes.length}`
        : '–',
      'Capture quality': qualityWords(quality),
      ...(frames.given > 1 && { 'Frames used': `${frames.used} of ${frames.given}` }),
    }),
  ];
}
