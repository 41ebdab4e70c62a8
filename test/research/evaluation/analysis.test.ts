import { describe, expect, it } from 'vitest';
import { analyse } from '../../../research/evaluation/figures/analysis.js';
import { generatedRows, scoreSet } from '../../support/scores.js';

const metricsOf = (rows, conditionOf) => analyse(scoreSet(rows, conditionOf), { name: 'x', scoreFile: {} }, 1).metrics;

/** Keys such as `a2` stand for a capture of the hand `a`. */
const grid = (references, scoresByProbe) =>
  Object.entries(scoresByProbe).flatMap(([probe, scores]) =>
    scores.map((score, at) => [probe, probe[0], references[at], references[at][0], score]),
  );

describe('1:N figures, worked out on paper', () => {
  it('rank hands by their best image, and give a tie to the impostor', () => {
    const { identification } = metricsOf(
      grid(['a1', 'a2', 'b1', 'c1'], {
        a3: [1, 9, 2, 3], // first
        b2: [6, 7, 5, 1], // second, though two images beat it
        b3: [1, 1, 4, 4], // tied, so second
        c2: [NaN, NaN, NaN, NaN], // refused
        d1: [8, 1, 1, 1], // never enrolled
      }),
    );
    expect(identification).toMatchObject({
      search: 'exhaustive',
      gallery: { hands: 3, images: 4 },
      searches: { mated: 4, nonMated: 5 },
      cmc: [1 / 4, 3 / 4, 3 / 4],
      // Non-mated, the probes get 3, 7, 4, nothing and 8; the one success scores 9.
      curve: [
        [4 / 5, 3 / 4],
        [0, 3 / 4],
        [0, 1],
      ],
    });
  });

  it("take out both of a non-mated probe's hands", () => {
    const rows = [
      ['a/left', 9],
      ['a/right', 10],
      ['b/left', 1],
    ].map(([id, score]) => ['p', 'a/right', id, id, score]);
    rows.push(
      ...[
        ['a/left', 1],
        ['a/right', 1],
        ['b/left', 5],
      ].map(([id, score]) => ['q', 'b/left', id, id, score]),
    );
    expect(metricsOf(rows).identification.curve).toContainEqual([0, 0]);
  });

  it("enrol each hand's first image where all pairs were compared", () => {
    const rows = grid(['a1', 'a2', 'b1'], { a2: [9], b1: [1, 2], b2: [7, 1, 6] });
    expect(metricsOf(rows).identification).toMatchObject({
      gallery: { images: 2 },
      searches: { mated: 2 },
      cmc: [1 / 2, 1],
    });
  });

  it('are not made up from a list that lacks pairs', () => {
    expect(metricsOf(grid(['a1', 'b1'], { a2: [9], b2: [1, 9] })).identification).toBeNull();
  });
});

describe('1:1 figures', () => {
  it('give FNMR only at rates that the pairs support', () => {
    const rates = (people) => metricsOf(generatedRows({ people })).fnmrAtFmr.map(({ fmr }) => fmr);
    expect([4, 5, 15].map(rates)).toEqual([[], [1e-2], [1e-2, 1e-3]]);
  });

  it('are those of the completed comparisons, with the refusals counted beside them', () => {
    const rows = generatedRows({ people: 10, shots: 5, gap: 4 });
    const isRefused = ([probeKey]) => probeKey.endsWith('2-0');
    const set = scoreSet(rows.map((row) => (isRefused(row) ? row.with(4, NaN) : row)));
    for (const image of set.images) if (isRefused([image.key])) image.refusal = 'Too dark.';
    const run = { method: 'full', seenInTraining: {} };
    const { metrics } = analyse(set, { name: 'x', scoreFile: {}, run }, 1);
    const compared = analyse(scoreSet(rows.filter((row) => !isRefused(row))), { name: 'x', scoreFile: {}, run }, 1);

    const { eer, auc, fnmrAtFmr, intervals, pairs } = compared.metrics;
    expect(metrics).toMatchObject({ eer, auc, fnmrAtFmr, intervals, comparedPairs: pairs });
    expect(metrics.failureToAcquire).toMatchObject({ rate: 0.2, references: { refused: 0, total: 100 } });
    const { far, frr } = metrics.withRefusals;
    expect([far, frr]).toEqual([expect.closeTo(0.8 * eer, 3), expect.closeTo(0.2 + 0.8 * eer, 3)]);
    expect(metrics.withRefusals.eer).toBeGreaterThan(0.19);
    expect(metrics.atDefaultThreshold).toMatchObject({ falseNonMatches: 400, misses: 500 });
  });

  it('do not let refusals flatter the observed FMR', () => {
    const set = scoreSet(grid(['a1', 'b1'], { a2: [90, 60], b2: [1, 40], b3: [NaN, NaN], b4: [NaN, NaN] }));
    const { metrics } = analyse(set, { name: 'x', scoreFile: {}, run: { method: 'full', seenInTraining: {} } }, 1);
    expect(metrics.atDefaultThreshold).toMatchObject({ fmr: 1 / 2, far: 1 / 4, fnmr: 1 / 2, frr: 3 / 4 });
  });

  it('list the worst pairs without the refused ones', () => {
    const metrics = metricsOf(grid(['a1', 'b1', 'c1'], { a2: [9, 2, NaN], b2: [3, 5, NaN], b3: [NaN, NaN, NaN] }));
    expect(metrics.worstGenuine.map(({ score }) => score)).toEqual([5, 9]);
    expect(metrics.worstImpostor.map(({ probe, reference }) => `${probe.key} ${reference.key}`)).toEqual([
      'b2 a1',
      'a2 b1',
    ]);
  });

  it('set each condition against the normal one', () => {
    const rows = grid(['aN', 'bN', 'aI'], { an: [9, 1, 0], ai: [2, 3, 9], bi: [1, 4, 9] });
    const { conditions } = metricsOf(rows, (key) => (/n/i.test(key[1]) ? 'normal' : 'ice'));
    expect(conditions).toMatchObject([
      { condition: 'normal', auc: 1, pairs: { genuine: 1, impostor: 1 } },
      { condition: 'ice', against: 'normal', auc: 3 / 6, pairs: { genuine: 3, impostor: 2 } },
    ]);
  });

  it('count a pair under both of its conditions where none is normal', () => {
    const rows = grid(['aC', 'bC'], { aw: [9, 1], bc: [1, 9] });
    const { conditions } = metricsOf(rows, (key) => (key[1] === 'w' ? 'warm' : 'cold'));
    expect(conditions.map(({ condition, pairs }) => `${condition} ${pairs.genuine}`)).toEqual(['cold 2', 'warm 1']);
  });

  it('warn of distances and of a missing kind of pair', () => {
    expect(metricsOf(generatedRows({ people: 3, gap: -5 })).warnings).toEqual([
      expect.stringContaining('negate distances'),
    ]);
    expect(metricsOf(grid(['a1'], { a2: [1] })).warnings).toEqual([expect.stringContaining('no impostor pairs')]);
  });
});

describe('labels that look wrong', () => {
  const suspects = (truth) => metricsOf(generatedRows({ truth })).suspectLabels;

  it.each([1, 3, 10])('are not seen in true ones, with genuine scores %d deviations up', (gap) => {
    expect(metricsOf(generatedRows({ people: 30, gap })).suspectLabels).toEqual([]);
  });

  it('include hands swapped in one session', () => {
    const other = { 'subject-4/left': 'subject-4/right', 'subject-4/right': 'subject-4/left' };
    expect(suspects(({ id, session }) => (session === 2 && other[id]) || id)).toMatchObject([
      { kind: 'swapped-hands', ids: ['subject-4/left', 'subject-4/right'] },
    ]);
  });

  it('include one person under two names', () => {
    const found = suspects(({ id }) => id.replace('subject-7', 'subject-2'));
    expect(found.map(({ kind, ids }) => `${kind} ${ids}`).sort()).toEqual([
      'two-names subject-2/left,subject-7/left',
      'two-names subject-2/right,subject-7/right',
    ]);
  });

  it('include one image filed under another subject', () => {
    expect(suspects(({ id, key }) => (key === 'subject-1/left/2-0' ? 'subject-9/left' : id))).toMatchObject([
      { kind: 'wrong-subject', ids: ['subject-1/left', 'subject-9/left'], keys: ['subject-1/left/2-0'] },
    ]);
  });
});
