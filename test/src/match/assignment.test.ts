import { createRequire } from 'node:module';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { matchNodes } from '../../../src/match/assignment.js';
import { Random } from '../../../research/random.js';
import { upTo } from '../../support/network.js';

const highs = await createRequire(import.meta.url)('highs')();

/** Equations 12 to 14 as they stand, solved by branch and bound. */
function optimumByHighs({ rows, columns, logs }) {
  const cells = upTo(rows + 1)
    .flatMap((m) => upTo(columns + 1).map((n) => [m, n]))
    .slice(0, -1);
  const name = ([m, n]) => `a_${m}_${n}`;
  const cost = (cell) => -logs[cell[0] * (columns + 1) + cell[1]];
  const once = (axis, count) =>
    upTo(count).map(
      (k) =>
        `${cells
          .filter((cell) => cell[axis] === k)
          .map(name)
          .join(' + ')} = 1`,
    );
  const objective = cells.map((cell) => `+ ${cost(cell).toFixed(9)} ${name(cell)}`).join(' ');
  const programme = [
    'Minimize',
    objective,
    'Subject To',
    ...once(0, rows),
    ...once(1, columns),
    'Binary',
    ...cells.map(name),
    'End',
  ];
  return highs.solve(programme.join('\n'), { mip_rel_gap: 0 }).ObjectiveValue;
}

function costOf({ rows, columns, logs }, pairs) {
  const [partner, taken] = [new Map(pairs), new Set(pairs.map(([, column]) => column))];
  expect([partner.size, taken.size]).toEqual([pairs.length, pairs.length]);
  const chosen = [
    ...upTo(rows).map((row) => row * (columns + 1) + (partner.get(row) ?? columns)),
    ...upTo(columns)
      .filter((column) => !taken.has(column))
      .map((column) => rows * (columns + 1) + column),
  ];
  return chosen.reduce((sum, cell) => sum - logs[cell], 0);
}

const scoresOf = (cost) =>
  fc.tuple(fc.integer({ min: 1, max: 8 }), fc.integer({ min: 1, max: 8 })).chain(([rows, columns]) => {
    const size = (rows + 1) * (columns + 1);
    return fc
      .array(cost, { minLength: size, maxLength: size })
      .map((costs) => ({ rows, columns, logs: Float32Array.from(costs, (c) => -c) }));
  });

describe('the ILP node matcher', () => {
  it.each([
    ['varied scores', fc.integer({ min: 0, max: 9999 }).map((k) => k / 1000)],
    ['many ties', fc.integer({ min: 0, max: 2 })],
  ])('reaches the optimum of HiGHS with %s', (_kind, cost) => {
    const property = fc.property(scoresOf(cost), (scores) => {
      expect(costOf(scores, matchNodes(scores))).toBeCloseTo(optimumByHighs(scores), 4);
    });
    fc.assert(property, { seed: 7, numRuns: 100 });
  });

  it.each([
    [64, 40],
    [40, 64],
  ])('reaches it at %i by %i nodes', (rows, columns) => {
    const random = new Random(rows);
    const scores = {
      rows,
      columns,
      logs: Float32Array.from({ length: (rows + 1) * (columns + 1) }, () => Math.log(random.next())),
    };
    expect(costOf(scores, matchNodes(scores))).toBeCloseTo(optimumByHighs(scores), 3);
  });

  it('sends nodes of both graphs to the dummy', () => {
    const logs = Float32Array.from([0.9, 0.01, 0.1, 0.01, 0.01, 0.9, 0.1, 0.9, 1], Math.log);
    expect(matchNodes({ rows: 2, columns: 2, logs })).toEqual([[0, 0]]);
  });

  it('refuses scores that are not numbers, and does not hang', () => {
    expect(() => matchNodes({ rows: 2, columns: 2, logs: new Float32Array(9).fill(NaN) })).toThrow('finite');
  });
});
