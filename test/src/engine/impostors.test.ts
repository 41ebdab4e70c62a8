// What impostors of one sensor have in common must earn them nothing. All hands here are synthetic.
import { describe, expect, it } from 'vitest';
import { stagesIfUsable } from '../../../src/engine/extract.js';
import { Matcher } from '../../../src/engine/matcher.js';
import { drawPlane, mapPlane } from '../../../src/image/plane.js';
import { loadModel } from '../../../src/engine/model-file.js';
import { Random } from '../../../src/util/random.js';
import { renderCapture } from '../../../research/synthetic/capture.js';
import { smoothNoise, stamp } from '../../../research/synthetic/texture.js';
import { upTo } from '../../support/network.js';

const matcher = await Matcher.open(await loadModel());

/** Reached by one impostor pair in 10,000; each test scores some dozens. */
const UNREMARKABLE = 40;

function highestScore(images) {
  const templates = images
    .flatMap((image) => stagesIfUsable(image)?.pattern ?? [])
    .map((pattern) => matcher.template(pattern));
  expect(templates.length).toBeGreaterThan(images.length / 2);
  return Math.max(...templates.flatMap((a, k) => templates.slice(0, k).map((b) => matcher.compare(a, b).score)));
}

const hands = (style, altered) => upTo(8).map((hand) => renderCapture(hand, 0, style, altered).image);

describe('impostors earn no score from', () => {
  it.each(['fist', 'open', 'close-up'])(
    'the outline, pose, light and noise of a %s hand, with other veins',
    (style) => {
      expect(highestScore(upTo(8).map((veinsOf) => renderCapture(0, 0, style, { veinsOf }).image))).toBeLessThan(
        UNREMARKABLE,
      );
    },
  );

  const random = new Random('flaws');
  const columns = upTo(376).map(() => random.normal(0.04));
  const dust = drawPlane(376, 280, () => 0);
  for (let speck = 0; speck < 60; speck++)
    stamp(dust, [random.below(376), random.below(280)], random.between(2, 4), 0.15);

  it.each([
    ['pixel gain', drawPlane(376, 280, () => random.normal(0.06))],
    ['smudges', mapPlane(smoothNoise(random, 376, 280, 4), (value) => 0.03 * value)],
    ['column stripes', drawPlane(376, 280, (x) => columns[x])],
    ['dust', dust],
    ['uneven light', mapPlane(smoothNoise(random, 376, 280, 16), (value) => 0.1 * value)],
  ])("a sensor's %s, stronger than their faint veins", (_flaw, { data }) => {
    const flawed = hands('fist', { veins: 0.4 }).map((image) => mapPlane(image, (level, i) => level * (1 - data[i])));
    expect(highestScore(flawed)).toBeLessThan(UNREMARKABLE);
  });

  function withVeins(image, count, [stray, slant, bend]) {
    const veins = drawPlane(376, 280, () => 0);
    for (let vein = 0; vein < count; vein++) {
      const x = 188 + 45 * (vein - (count - 1) / 2) + random.normal(stray);
      const [slope, curve] = [random.normal(slant), 0.0015 + random.normal(bend)];
      for (let y = -140; y < 100; y++) stamp(veins, [x + slope * y + curve * y * y, 140 + y], 3.5, 0.3);
    }
    return mapPlane(image, (level, i) => level * (1 - veins.data[i]));
  }

  it.each([
    [2, 'nearly the same', [6, 0.08, 0]],
    [2, 'unrelated', [15, 0.25, 0.0015]],
    [3, 'unrelated', [15, 0.25, 0.0015]],
  ])('sparse graphs of %i veins that are %s', (count, _how, variation) => {
    expect(highestScore(hands('fist', { veins: 0 }).map((image) => withVeins(image, count, variation)))).toBeLessThan(
      UNREMARKABLE,
    );
  });
});
