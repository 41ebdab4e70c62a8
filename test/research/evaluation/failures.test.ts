import Papa from 'papaparse';
import { describe, expect, it } from 'vitest';
import { errorsAsCsv } from '../../../research/evaluation/failures/errors.js';
import { analyse } from '../../../research/evaluation/figures/analysis.js';
import { scoreSet } from '../../support/scores.js';

const QUALITIES = { a1: 90, a2: 10, a3: 60, b1: 60, b2: 80, b3: 70, c1: 85, c2: 95 };

/** A key's letter is its person. The image c3 is refused. */
function failures(pairs, method = 'full') {
  const set = scoreSet(
    pairs.map(([probe, reference, score]) => [probe, `=${probe[0]}/`, reference, `=${reference[0]}/`, score]),
  );
  for (const image of set.images)
    Object.assign(image, image.key === 'c3' ? { refusal: 'Too dark, "really".' } : { quality: QUALITIES[image.key] });
  const { metrics } = analyse(set, { name: 'x', scoreFile: {}, run: { method, seenInTraining: {} } }, 1);
  return { metrics, rows: Papa.parse([...errorsAsCsv(set, metrics)].join('').trim(), { header: true }).data };
}

const PAIRS = [
  ['a2', 'a1', 20],
  ['a3', 'a1', 49.9],
  ['b2', 'b1', 50],
  ['b3', 'b1', 120],
  ['c2', 'c1', 99],
  ['c3', 'c1', NaN],
  ['c3', 'a1', NaN],
  ['a2', 'b1', 50],
  ['c2', 'b1', 3],
];

describe('failures', () => {
  const { metrics, rows } = failures(PAIRS);

  it('are all listed, with names as text, and agree with the figures', () => {
    expect(rows.map(Object.values)).toEqual([
      ['refusal', 'c3', "'=c/", '', '', '', '', '', '', 'Too dark, "really".'],
      ['false non-match', 'a2', "'=a/", '10', 'a1', "'=a/", '90', '20', '50', ''],
      ['false non-match', 'a3', "'=a/", '60', 'a1', "'=a/", '90', '49.9', '50', ''],
      ['false match', 'a2', "'=a/", '10', 'b1', "'=b/", '60', '50', '50', ''],
    ]);
    expect(metrics.atDefaultThreshold).toMatchObject({ falseMatches: 1, falseNonMatches: 2 });
  });

  it('name a refused reference as a reference', () => {
    expect(failures([['c1', 'c3', NaN]]).rows).toMatchObject([{ error: 'refusal', probe_key: '', bio_ref_key: 'c3' }]);
  });

  it('are taken at the equal-error threshold where the scores are not calibrated', () => {
    const other = failures(
      PAIRS.map((pair) => pair.with(2, pair[2] / 100)),
      'embedding',
    );
    expect(new Set(other.rows.slice(1).map(({ threshold }) => Number(threshold)))).toEqual(
      new Set([other.metrics.eerThreshold]),
    );
  });

  it('are counted by person, the worst first', () => {
    const counts = { images: 3, genuinePairs: 2 };
    expect(metrics.failingPeople).toEqual([
      { subject: '=a', ...counts, falseRejections: 2, falseMatches: 1, refusedImages: 0, medianQuality: 60 },
      { subject: '=b', ...counts, falseRejections: 0, falseMatches: 1, refusedImages: 0, medianQuality: 70 },
      { subject: '=c', ...counts, falseRejections: 1, falseMatches: 0, refusedImages: 1, medianQuality: 90 },
    ]);
  });

  it('fall as pairs are discarded by their lower quality, equals together', () => {
    expect(metrics.errorVersusDiscard).toEqual([
      { quality: 10, discarded: 0, fnmr: 2 / 5 },
      { quality: 60, discarded: 1 / 5, fnmr: 1 / 4 },
      { quality: 85, discarded: 4 / 5, fnmr: 0 },
    ]);
    expect(failures([...PAIRS, ['d2', 'd1', 70]]).metrics.errorVersusDiscard).toEqual([]);
  });
});
