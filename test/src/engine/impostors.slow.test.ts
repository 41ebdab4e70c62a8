// What impostors of one sensor have in common must earn them nothing. All hands here are synthetic.
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { renderCapture } from '../../../research/synthetic/capture.js';
import { HAND_STYLES } from '../../../research/synthetic/styles.js';
import { smoothNoise, stamp } from '../../../research/synthetic/texture.js';
import { openRecogniser } from '../../../src/engine/open.js';
import { drawPlane, mapPlane, sampleAt } from '../../../src/image/plane.js';
import { Random } from '../../../research/random.js';
import { highestAfterCohort, rawFrame, scoreOf, templateOf } from '../../support/engine.js';
import { upTo } from '../../support/network.js';

/** Reached by one impostor pair in 10,000; each test scores some dozens. */
const UNREMARKABLE = 40;
const THRESHOLD = 50;
const HANDS = upTo(8);

const failsIf = (isKnownFailure) => (isKnownFailure ? it.fails : it);

const highestAmong = (templates) =>
  Math.max(...templates.flatMap((a, k) => templates.slice(0, k).map((b) => scoreOf(a, b))));

/** Impostors that are merely refused prove nothing. */
const expectMostUsable = (templates) => expect(templates.filter(Boolean).length).toBeGreaterThan(templates.length / 2);

function highestScore(images) {
  const templates = images.map((image) => templateOf(image));
  expectMostUsable(templates);
  return highestAmong(templates);
}

const matches = (pairs) =>
  pairs.filter((pair) => scoreOf(...pair.map((image) => templateOf(image))) >= THRESHOLD).length;

const engine = await openRecogniser();
afterAll(() => engine.close());

const guide = renderCapture(0, 0, 'fist');

function guidedCapture(hand, capture, veins) {
  const own = renderCapture(2 * hand, capture, 'fist', { veins });
  return drawPlane(376, 280, (x, y) => sampleAt(own.image, ...own.toPixel(guide.toHand([x, y]))));
}

/** Faint hands as they come, and as a hand guide would have placed them; and two clear captures of each in the guide. */
const faintFree = HANDS.map((hand) => renderCapture(hand, 0, 'fist', { veins: 0.4 }).image);
const faintGuided = HANDS.map((hand) => guidedCapture(hand, 0, 0.4));
const clearGuided = HANDS.map((hand) => [0, 1].map((capture) => guidedCapture(hand, capture, 1)));

describe('impostors earn no score, and genuine hands match, despite', () => {
  describe.each(HAND_STYLES)('the same outline, pose, light and noise of a %s hand:', (style) => {
    const draw = (veinsOf, capture) => renderCapture(0, capture, style, { veinsOf }).image;

    let highest;
    beforeAll(() => void (highest = highestScore(HANDS.map((veinsOf) => draw(veinsOf, 0)))));

    it('impostors', () => expect(highest).toBeLessThan(UNREMARKABLE));

    it('genuine hands', () => {
      expect(matches(HANDS.map((veinsOf) => [draw(veinsOf, 0), draw(veinsOf, 1)]))).toBeGreaterThanOrEqual(6);
    });
  });

  it.each(['light', 'cluttered'])('the same %s background', (background) => {
    const draw = (hand, capture) => renderCapture(hand, capture, 'fist', { background }).image;
    expect(highestScore(HANDS.map((hand) => draw(hand, 0)))).toBeLessThan(UNREMARKABLE);
    expect(matches(HANDS.map((hand) => [draw(hand, 0), draw(hand, 1)]))).toBeGreaterThanOrEqual(7);
  });

  const random = new Random('flaws');
  const columns = upTo(376).map(() => random.normal(0.04));
  const [dust, scratches] = [0, 1].map(() => drawPlane(376, 280, () => 0));
  for (let speck = 0; speck < 60; speck++)
    stamp(dust, [random.below(376), random.below(280)], random.between(2, 4), 0.15);
  for (let scratch = 0; scratch < 4; scratch++) {
    const [x, y, turn] = [random.between(140, 240), random.between(90, 190), random.between(0, Math.PI)];
    for (let at = -60; at < 60; at++) stamp(scratches, [x + at * Math.cos(turn), y + at * Math.sin(turn)], 2, 0.1);
  }
  const FLAWS = [
    ['pixel gain', drawPlane(376, 280, () => random.normal(0.06))],
    ['smudges', mapPlane(smoothNoise(random, 376, 280, 4), (value) => 0.03 * value)],
    ['column stripes', drawPlane(376, 280, (x) => columns[x])],
    ['bands of flicker', drawPlane(376, 280, (_x, y) => 0.1 * Math.sin(y / 3))],
    ['dust', dust],
    ['scratches', scratches],
    ['uneven light', mapPlane(smoothNoise(random, 376, 280, 16), (value) => 0.1 * value)],
  ];
  const under = ({ data }, image) => mapPlane(image, (level, i) => level * (1 - data[i]));

  describe.each(FLAWS)("a sensor's %s, stronger than faint veins,", (name, flaw) => {
    const noisy = (image) => rawFrame(mapPlane(under(flaw, image), (level) => level + random.normal(0.01)));
    const burst = (image) =>
      engine.extract(upTo(3).map(() => noisy(image))).then(
        ({ template }) => template,
        () => undefined,
      );
    let singles, bursts, genuine;
    beforeAll(async () => {
      singles = [faintFree, faintGuided].map((images) => images.map((image) => templateOf(under(flaw, image))));
      bursts = await Promise.all(faintGuided.slice(0, 4).map(burst));
      const scores = clearGuided.slice(0, 4).map(async (pair) => scoreOf(...(await Promise.all(pair.map(burst)))));
      genuine = {
        bursts: (await Promise.all(scores)).filter((score) => score >= THRESHOLD).length,
        singles: matches(clearGuided.map((pair) => pair.map((image) => under(flaw, image)))),
      };
    });

    it('for impostors, with or without a hand guide, and in every frame of a burst', async () => {
      // Marks line up between any two captures, and it takes the cohort to tell them from veins.
      for (const templates of [...singles, bursts])
        expect(await highestAfterCohort(templates)).toBeLessThan(UNREMARKABLE);
    });

    it('for half of the genuine hands in a guide, and of their bursts', () => {
      expect(genuine.singles).toBeGreaterThanOrEqual(4);
      expect(genuine.bursts).toBeGreaterThanOrEqual(2);
    });

    it('for most genuine hands in a guide', () => expect(genuine.singles).toBeGreaterThanOrEqual(6));

    // The mapper takes one faint hand under such blotches for a patterned glove.
    failsIf(name === 'uneven light')('for every genuine burst', () => expect(genuine.bursts).toBe(4));

    it('and most faint hands stay usable', () => {
      for (const templates of [...singles, bursts]) expectMostUsable(templates);
    });
  });
});

describe.each(['columns', 'rows'])("with no cohort, a sensor's %s of uneven gain", (lines) => {
  it.each([0.02, 0.04, 0.08])('at a deviation of %f let in owners alone', (deviation) => {
    const random = new Random('flaws');
    const gains = upTo(376).map(() => 1 - random.normal(deviation));
    const striped = (image) =>
      drawPlane(376, 280, (x, y) => image.data[y * 376 + x] * gains[lines === 'columns' ? x : y]);
    expect(highestScore(faintGuided.map(striped))).toBeLessThan(UNREMARKABLE);
    expect(matches(clearGuided.map((pair) => pair.map(striped)))).toBeGreaterThanOrEqual(6);
  });
});

describe('impostors earn no score from', () => {
  const random = new Random('sparse');
  const bare = HANDS.map((hand) => renderCapture(hand, 0, 'fist', { veins: 0 }).image);

  function withVeins(image, count, [stray, slant, bend]) {
    const veins = drawPlane(376, 280, () => 0);
    for (let vein = 0; vein < count; vein++) {
      const x = 188 + 45 * (vein - (count - 1) / 2) + random.normal(stray);
      const [slope, curve] = [random.normal(slant), 0.0015 + random.normal(bend)];
      for (let y = -140; y < 100; y++) stamp(veins, [x + slope * y + curve * y * y, 140 + y], 3.5, 0.3);
    }
    return mapPlane(image, (level, i) => level * (1 - veins.data[i]));
  }

  const [nearlyTheSame, twoUnrelated, threeUnrelated] = [
    [2, [6, 0.08, 0]],
    [2, [15, 0.25, 0.0015]],
    [3, [15, 0.25, 0.0015]],
  ].map(([count, variation]) => bare.map((image) => withVeins(image, count, variation)));

  // One warp lays two such veins on any other two, so only the cohort can tell these hands apart.
  it('two veins that are nearly the same', async () => {
    const templates = nearlyTheSame.map((image) => templateOf(image));
    expectMostUsable(templates);
    expect(await highestAfterCohort(templates)).toBeLessThan(UNREMARKABLE);
  });

  it('two unrelated veins', () => expect(highestScore(twoUnrelated)).toBeLessThan(UNREMARKABLE));

  it('three unrelated veins', () => expect(highestScore(threeUnrelated)).toBeLessThan(UNREMARKABLE));
});
