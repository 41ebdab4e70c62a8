import type { Explanation } from '../server/schemas/results.js';
import type { Child } from './dom.js';
import { twoHands } from './hand-view.js';
import { notice } from './states.js';
import { figures, points, qualityWords } from './words.js';

interface Decision {
  readonly threshold: number;
  readonly quality: number;
  readonly explanation?: Explanation;
}

/** What a verification and an identification both show under their verdict. */
export function evidence(decision: Decision, score: number | undefined, referenceCaption: Child[]): Child[] {
  const { threshold, quality, explanation } = decision;
  const advice = explanation?.probe.advice;
  return [
    advice && !explanation.reference && notice('warn', ['The capture could be better'], [advice]),
    explanation && twoHands(explanation, referenceCaption),
    figures({
      Score: score === undefined ? '–' : points(score),
      'Needed to match': points(threshold),
      'Matched nodes': explanation?.reference
        ? `${explanation.pairs.length} of ${explanation.probe.nodes.length}`
        : '–',
      'Capture quality': qualityWords(quality),
    }),
  ];
}
