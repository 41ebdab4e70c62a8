/** What `calibrate` and `train --from-model` end with. */
import { counted } from '../../../research/datasets/summary.js';
import { countText, percent } from '../../../research/report/format.js';
import type { BeforeAndAfter, TestFigures } from '../../../research/training/adaptation/before-and-after.js';

const VERDICTS: Record<BeforeAndAfter['verdict'], string> = {
  better: 'The new model is better: it rejects fewer genuine pairs. Use it with --model.',
  safer:
    'The new model is safer: the old one let more impostors through than its nominal rate. The FRR shows the cost.',
  'no better': 'The new model is no better, as far as these people can show. Keep the old one.',
  worse: 'The new model is worse on these people. Keep the old one.',
};

const outOf = (count: number, total: number): string =>
  `${percent(count / total)} (${countText(count)} of ${countText(total)})`;

const ROWS: Record<string, (figures: TestFigures) => string> = {
  'Refused images': ({ refusedImages, images }) => outOf(refusedImages, images),
  'FRR at the default threshold': ({ falseRejections, genuinePairs }) => outOf(falseRejections, genuinePairs),
  'FMR at the default threshold': ({ falseMatches, impostorPairs }) => outOf(falseMatches, impostorPairs),
  'FMR where the nominal is 1%': ({ fmrAtOnePercent }) => percent(fmrAtOnePercent),
  EER: ({ eer }) => percent(eer),
};

/** Room for the longest heading, and for counts in the millions. */
const COLUMN = 30;

export function describeCalibration({ measuredUpTo, refitted }: { measuredUpTo: number; refitted: boolean }): string {
  const measured = `Scores up to ${measuredUpTo} are measured; higher ones are extrapolated.`;
  return refitted ? measured : `${measured} With so few people the threshold can become stricter, but not looser.`;
}

export function describeComparison(comparison: BeforeAndAfter | null): string[] {
  if (comparison === null) {
    return [
      'It was not compared with the old model. That takes a calibrated one, and two people whom neither was fitted on, with two images of a hand.',
    ];
  }
  const { test, people, before, after, verdict } = comparison;
  const who = counted(people, 'person', 'people');
  const caption =
    test === 'split'
      ? `On ${who} who were kept apart:`
      : `On ${who} whom the weights were not fitted on, each pair under a calibration fitted without its people:`;
  const rows = Object.entries(ROWS).map(([heading, text]) => [heading, text(before), text(after)]);
  const lines = [['', 'before', 'after'], ...rows].map((cells) => cells.map((cell) => cell.padEnd(COLUMN)).join(''));
  return ['', caption, ...lines.map((line) => `  ${line}`.trimEnd()), VERDICTS[verdict]];
}
