import type { ScoreSet } from '../../research/evaluation/scores/score-set.js';
import { ratesOf } from '../../research/evaluation/statistics/rates.js';
import { DEFAULT_FMR, scoreOfFmr } from '../../src/match/score.js';
import { searchThreshold } from '../../verify/hand-score.js';
import { percent, whole } from '../table.js';

/** Its threshold is 80, which enough genuine pairs fail to tell two models apart. */
const LARGE_GALLERY = 100_000;

/** The errors at the default threshold. A few thousand impostors seldom reach it, so a looser one shows their scale. */
export function errorCells(set: ScoreSet): Record<string, string> {
  const [rates, threshold] = [ratesOf(set.trials()), scoreOfFmr(DEFAULT_FMR)];
  return {
    [`false rejections of ${whole(rates.genuine.total)}`]: whole(rates.falseNonMatches(threshold)),
    'at score 80': whole(rates.falseNonMatches(searchThreshold(LARGE_GALLERY))),
    [`false matches of ${whole(rates.impostor.total)}`]: whole(rates.falseMatches(threshold)),
    'FMR at a nominal 1%': percent(rates.completed().at(scoreOfFmr(0.01)).fmr),
    EER: percent(rates.completed().eer()),
  };
}
