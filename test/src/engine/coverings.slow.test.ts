// Only bare skin may count. All hands and coverings here are synthetic, with other seeds than those of training.
import { describe, expect, it } from 'vitest';
import { drawFabric } from '../../../research/synthetic/background.js';
import { renderCapture } from '../../../research/synthetic/capture.js';
import { drawInk, INK_SIDE } from '../../../research/synthetic/ink.js';
import { drawPlane, sampleAt } from '../../../src/image/plane.js';
import { Random } from '../../../research/random.js';
import { examined, scoreOf, templateOf } from '../../support/engine.js';
import { upTo } from '../../support/network.js';

const THRESHOLD = 50;
const UNREMARKABLE = 40;
const HANDS = [0, 2, 4, 6, 8];

const captures = HANDS.map((hand) => [0, 1].map((capture) => renderCapture(hand, capture, 'fist')));
const bare = captures.map(([{ image }]) => templateOf(image));

/** `cover` takes a level and a place on the hand, in half widths. */
const covered = ({ image, toHand }, cover) =>
  drawPlane(image.width, image.height, (x, y) => cover(image.data[y * image.width + x], ...toHand([x, y])));

function stamp(seed, depth) {
  const ink = drawInk(new Random('test ink', seed));
  return (level, x, y) => level * (1 - depth * sampleAt(ink, INK_SIDE / 2 + 110 * x, INK_SIDE / 2 + 110 * y));
}

function cloth(seed) {
  const fabric = drawFabric(new Random('test fabric', seed), 200);
  return (x, y) => 0.7 + 0.3 * sampleAt(fabric, 100 + 50 * x, 100 + 50 * y);
}

const gauze = cloth(0);
const ribs = (x) => 0.6 + 0.08 * Math.sin(40 * x);

describe.each([
  ...upTo(4).map((seed) => [`stamp ${seed}`, stamp(seed, 0.4 + 0.15 * seed)]),
  ['a plaster', (level, x, y) => (Math.abs(x + y / 2) < 0.6 && Math.abs(y - x / 2) < 0.22 ? 0.8 * gauze(x, y) : level)],
  ['a cuff', (level, x, y) => (y < -0.55 && Math.abs(x) < 1.1 ? ribs(x) : level)],
  ['a highlight', (level, x, y) => Math.min(1, level + 0.9 * Math.exp(-8 * (x * x + y * y)))],
  ['projector dots', (level, x, y) => level * (1 + 0.4 * Math.max(0, Math.sin(15 * x) * Math.sin(15 * y)) ** 24)],
])('with %s on every hand', (_name, cover) => {
  it('impostors earn no score, and owners match with it and without it', () => {
    const [references, probes] = [0, 1].map((k) => captures.map((own) => templateOf(covered(own[k], cover))));
    const impostors = probes.flatMap((probe, k) => references.toSpliced(k, 1).map((other) => scoreOf(probe, other)));
    expect(Math.max(...impostors)).toBeLessThan(UNREMARKABLE);
    for (const enrolled of [references, bare]) {
      const matches = probes.filter((probe, k) => scoreOf(probe, enrolled[k]) >= THRESHOLD);
      expect(matches.length).toBeGreaterThanOrEqual(HANDS.length - 1);
    }
  });
});

describe('refuses gloves', () => {
  const veinless = renderCapture(0, 0, 'fist', { veins: 0 });
  const refusals = (gloves) => gloves.map((glove) => examined(covered(veinless, glove)).refusal);

  it('that are plain or printed', () => {
    expect(refusals([(level) => level, ...upTo(5).map((seed) => stamp(seed, 0.3))])).not.toContain(undefined);
  });

  // The mapper takes many patterns of soft, winding lines for veins.
  it.fails('whose fabric has a coarse pattern', () => {
    const weaves = upTo(5).map(cloth);
    expect(refusals(weaves.map((weave) => (level, x, y) => level * weave(x, y)))).not.toContain(undefined);
  });
});

it('gives less quality to a hand of which less shows', () => {
  const qualities = [-3, -0.5, 0].map((edge) => {
    const sleeve = (level, x, y) => (y < edge && Math.abs(x) < 1.1 ? ribs(x) : level);
    return examined(covered(captures[0][0], sleeve)).pattern?.quality ?? 0;
  });
  expect(qualities[0]).toBeGreaterThan(qualities[1]);
  expect(qualities[1]).toBeGreaterThan(qualities[2]);
});
