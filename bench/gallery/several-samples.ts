/**
 * What enrolling more samples of a hand does to misses and false matches, from the scores of `veingraph evaluate`:
 *   node dist/bench/gallery/several-samples.js scores.csv
 */
import { readFileSync } from 'node:fs';
import Papa from 'papaparse';
import { DEFAULT_FMR } from '../../src/match/score.js';
import { scoreOfSamples, thresholdFor } from '../../verify/hand-score.js';
import { printRecords, whole } from '../table.js';

/** The default, and a loose rate at which there are enough false matches to count. */
const RATES = [DEFAULT_FMR, 1e-2];

type Row = Record<'probe_key' | 'probe_subject_id' | 'bio_ref_subject_id' | 'score', string>;

const attempts = new Map<string, { genuine: boolean; scores: number[] }>();
for (const row of Papa.parse<Row>(readFileSync(process.argv[2], 'utf8'), { header: true, skipEmptyLines: true }).data) {
  const key = `${row.probe_key} ${row.bio_ref_subject_id}`;
  const attempt = attempts.get(key) ?? { genuine: row.probe_subject_id === row.bio_ref_subject_id, scores: [] };
  // A refused capture has no score, and is a miss.
  attempt.scores.push(Number(row.score) || 0);
  attempts.set(key, attempt);
}

const all = [...attempts.values()];
const mostSamples = all.reduce((least, { scores }) => Math.min(least, scores.length), Infinity);
printRecords(
  RATES.flatMap((rate) =>
    Array.from({ length: mostSamples }, (_, index) => {
      const samples = index + 1;
      const errors = (genuine: boolean): string => {
        const tried = all.filter((attempt) => attempt.genuine === genuine);
        const passes = (scores: number[]): boolean =>
          scoreOfSamples(scores.slice(0, samples).map((score) => ({ comparison: { score } }))).score >=
          thresholdFor(rate);
        return `${tried.filter(({ scores }) => passes(scores) !== genuine).length} of ${whole(tried.length)}`;
      };
      return {
        '--fmr': rate.toExponential(),
        'samples a hand': samples,
        misses: errors(true),
        'false matches': errors(false),
      };
    }),
  ),
);
