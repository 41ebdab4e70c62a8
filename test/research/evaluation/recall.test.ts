import { describe, expect, it } from 'vitest';
import { indexedDimensions } from '../../../db/crypto/index-vector.js';
import { projectRecall } from '../../../research/evaluation/figures/recall.js';
import { Scorer } from '../../../research/evaluation/scoring/scoring.js';
import { Random } from '../../../research/random.js';
import { scoreSet } from '../../support/scores.js';

const keeps = { index: 50, shortlist: 5 };

/** The two stages' scores of one pair. They share some of their noise, as the real ones do. */
function stageScores(random, gap) {
  const shared = random.normal();
  return [shared + gap, 0.6 * shared + 0.8 * random.normal() + 1.1 * gap];
}

function project(pairs) {
  const setOf = (stage) => scoreSet(pairs.map(({ id, scores }) => ['p', 'a', id, id, scores[stage]]));
  return projectRecall(setOf(0), setOf(1), keeps);
}

describe('projected recall', () => {
  const random = new Random('recall');
  const genuine = Array.from({ length: 1000 }, () => ({ id: 'a', scores: stageScores(random, 2.6) }));
  const impostors = Array.from({ length: 40_000 }, (_, k) => ({ id: `b${k}`, scores: stageScores(random, 0) }));

  it('is what searches among that many hands give', () => {
    const survived = [0, 0];
    for (const { scores } of genuine) {
      const gallery = [scores, ...Array.from({ length: 999 }, () => stageScores(random, 0))];
      const wide = gallery.sort((a, b) => b[0] - a[0]).slice(0, keeps.index);
      const few = wide.toSorted((a, b) => b[1] - a[1]).slice(0, keeps.shortlist);
      [wide, few].forEach((kept, stage) => (survived[stage] += Number(kept.includes(scores)) / genuine.length));
    }
    const [{ hands, index, shortlist }] = project([...genuine, ...impostors]);
    expect(hands).toBe(1000);
    expect(survived[1]).toBeLessThan(survived[0] - 0.1);
    expect(Math.abs(index - survived[0])).toBeLessThan(0.02);
    expect(Math.abs(shortlist - survived[1])).toBeLessThan(0.03);
  });

  it('claims nothing that the impostor pairs are too few for', () => {
    const known = project([...genuine, ...impostors.slice(0, 1000)]).map(({ index, shortlist }) =>
      [index, shortlist].map(Number.isFinite),
    );
    expect(known).toEqual([
      [true, true],
      [true, false],
      [false, false],
    ]);
  });

  it('claims nothing from many images of few hands', () => {
    const projected = project([...genuine, ...impostors.map(({ scores }, k) => ({ id: `b${k % 190}`, scores }))]);
    expect(projected.flatMap(({ index, shortlist }) => [index, shortlist])).toEqual(Array(6).fill(null));
  });
});

it('projects with the longer list that a search takes for a poor probe', () => {
  const random = new Random('poor recall');
  const rows = Array.from({ length: 11_000 }, (_, k) => ['p', 'a', k < 1000 ? 'a' : `b${k}`, k < 1000 ? 1.5 : 0]);
  const set = scoreSet(rows.map(([key, id, other, gap]) => [key, id, other, other, gap + random.normal()]));
  const [clear, poor] = [90, 10].map((quality) => {
    set.images[set.probes[0]].quality = quality;
    return projectRecall(set, set).find(({ hands }) => hands === 10_000).index;
  });
  // The normal distribution's tails beyond the best 3% and 12% of the impostors.
  expect(clear).toBeCloseTo(0.35, 1);
  expect(poor).toBeCloseTo(0.63, 1);
});

it('projects with those numbers of the embedding that the index holds', async () => {
  const random = new Random('indexed part');
  const indexed = indexedDimensions(512);
  const draw = (length) => Array.from({ length }, () => random.normal() / Math.sqrt(512));
  const recallIfHandsDifferFrom = async (first) => {
    const hands = Array.from({ length: 60 }, () => draw(512));
    const embeddingOf = (hand) => Float32Array.from([...draw(first), ...hands[hand].slice(first)]);
    const graph = { x: [], y: [], tangent: [] };
    const extract = async (name) => ({ template: { embedding: embeddingOf(name.slice(1)), graph, features: [] } });
    const scorer = new Scorer({ threads: 1, extract, rank: async (_probe, sketches) => sketches.map(() => 0) });
    const rows = hands.flatMap((_, a) => hands.map((_other, b) => [`p${a}`, `${a}`, `r${b}`, `${b}`, 0]));
    return (await scorer.projectRecall(scoreSet(rows), 1)).find(({ hands: size }) => size === 10_000).index;
  };
  expect(await recallIfHandsDifferFrom(indexed / 2)).toBeGreaterThan(0.99);
  expect(await recallIfHandsDifferFrom(indexed)).toBeLessThan(0.2);
});
