import { describe, expect, it } from 'vitest';
import { onSensor } from '../../../src/image/map-grid.js';
import { clamp } from '../../../src/image/plane.js';
import { CELL_SIZE, DESCRIPTOR_SIZE } from '../../../src/image/vein-map.js';
import { Random } from '../../../research/random.js';
import { supportOf, weightedPair } from '../../../src/match/consensus.js';
import { alignDensely, checkGeometry } from '../../../src/match/geometric-check.js';
import { patchScores, plainPatches } from '../../../research/training/patch-scores.js';
import { applyWarp, rotationOf, similarity, warpThrough } from '../../../src/match/warp.js';
import { renderCapture } from '../../../research/synthetic/capture.js';
import { examined } from '../../support/engine.js';

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

describe('warps', () => {
  it('makes a similarity from one point, a turn and a scale', () => {
    const warp = similarity([40, 90], [130, 60], 1.2 * Math.cos(2), 1.2 * Math.sin(2));
    expect(distance(applyWarp(warp, 40, 90), [130, 60])).toBeLessThan(1e-9);
    expect(rotationOf(warp)).toBeCloseTo(2);
    expect(distance(applyWarp(warp, 70, 130), [130, 60])).toBeCloseTo(1.2 * 50);
  });

  it('recovers a quadratic map', () => {
    const map = ([x, y]) => [7 + 0.9 * x + 0.2 * y + 4e-4 * x * y, -5 - 0.3 * x + y + 3e-4 * x * x - 2e-4 * y * y];
    expect(distance(applyWarp(warpThrough(map), 57, 171), map([57, 171]))).toBeLessThan(0.01);
  });
});

describe.each([0, 1, 2.5])('a node pair, under a warp that turns by %f,', (turn) => {
  const warp = similarity([40, 90], [130, 60], Math.cos(turn), Math.sin(turn));
  const a = { x: [40], y: [90], tangent: [0.3] };

  function support({ along = 0, across = 0, slant = 0 }) {
    const [cos, sin] = [Math.cos(0.3 + turn), Math.sin(0.3 + turn)];
    const x = 130 + along * cos - across * sin;
    const b = { x: [x], y: [60 + along * sin + across * cos], tangent: [0.3 + turn + slant] };
    return supportOf(b, [weightedPair(a, b, [0, 0], 0.8)], warp);
  }

  it('counts in full anywhere along its vein, whichever way the tangent points', () => {
    for (const place of [{}, { along: 5 }, { slant: Math.PI }]) expect(support(place)).toBeCloseTo(0.8);
  });

  it('counts for little beside its vein or aslant', () => {
    for (const place of [{ across: 4 }, { across: -4 }, { slant: 0.6 }]) expect(support(place)).toBeLessThan(0.1);
  });
});

describe('the geometric check, with untrained patches', () => {
  const capture = (hand, number) => {
    const { image, toHand } = renderCapture(hand, number, 'fist');
    const { pattern } = examined(image);
    return { pattern, spot: (point) => toHand(onSensor(pattern.placement, point)) };
  };
  const check = ({ pattern: a }, { pattern: b }) =>
    checkGeometry(a, b, patchScores(plainPatches(a.veins, a.graph), plainPatches(b.veins, b.graph)));

  it.each([1, 2, 4])('finds the known correspondences of synthetic hand %i', (hand) => {
    const [a, b] = [capture(hand, 0), capture(hand, 1)];
    const { warp, pairs, likeness } = check(a, b);
    const node = ({ pattern: { graph } }, k) => [graph.x[k], graph.y[k]];
    // In half widths of the hand: a vein is about 0.08 wide, and nodes lie 0.14 apart.
    expect(distance(a.spot([112, 112]), b.spot(applyWarp(warp, 112, 112)))).toBeLessThan(0.03);
    expect(pairs.length).toBeGreaterThan(15);
    for (const [i, j] of pairs) expect(distance(a.spot(node(a, i)), b.spot(node(b, j)))).toBeLessThan(0.2);
    expect(likeness).toBeGreaterThan(2 * (check(a, capture(hand + 10, 0))?.likeness ?? 0));
  });

  it.each([1, 2, 4])('does not stop early on hand %i, whose nodes agree where its coarse copies hardly do', (hand) => {
    const [a, b] = [capture(hand, 0), capture(hand, 1)];
    const random = new Random('other light', hand);
    const coarse = a.pattern.coarse.map((value, i) =>
      i % CELL_SIZE === DESCRIPTOR_SIZE ? value : clamp(value / 2 + random.normal(20), -127, 127),
    );
    const relit = { pattern: { ...a.pattern, coarse } };
    const { warp, likeness } = check(a, b);
    expect(alignDensely(relit.pattern, b.pattern, [warp]).likeness).toBeLessThan(likeness / 2);
    expect(check(relit, b).likeness).toBeCloseTo(likeness, 1);
  });

  it.each([0, 1, 2, 3, 4, 5])('finds the same warp again from one that is a vein off, in direction %i', (direction) => {
    const [a, b] = [capture(1, 0), capture(1, 1)];
    const { warp } = check(a, b);
    const rough = warp.with(0, warp[0] + 5 * Math.cos(direction)).with(6, warp[6] + 5 * Math.sin(direction));
    const refined = alignDensely(a.pattern, b.pattern, [rough]).warp;
    for (const at of [70, 112, 150])
      expect(distance(applyWarp(refined, at, at), applyWarp(warp, at, at))).toBeLessThan(1);
  });
});
