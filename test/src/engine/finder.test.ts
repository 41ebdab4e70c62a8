// All hands and backgrounds here are synthetic, with other seeds than those of training.
import { describe, expect, it, vi } from 'vitest';
import { drawBackground, drawFabric } from '../../../research/synthetic/background.js';
import { renderCapture } from '../../../research/synthetic/capture.js';
import { BACKGROUNDS } from '../../../research/synthetic/styles.js';
import { Finder } from '../../../src/engine/finder.js';
import { blur, resize } from '../../../src/image/opencv.js';
import { cropPlane, drawPlane, mapPlane, sampleAt } from '../../../src/image/plane.js';
import { Random } from '../../../research/random.js';
import { engine, examined, scoreOf, templateOf } from '../../support/engine.js';
import { upTo } from '../../support/network.js';

const { image: fist, toPixel } = renderCapture(1, 1, 'fist');
const reference = templateOf(renderCapture(1, 0, 'fist').image);
const shifted = (image, dx, dy) => drawPlane(376, 280, (x, y) => sampleAt(image, x - dx, y - dy));

describe('the hand finder', () => {
  it.each(['fist', 'open'].flatMap((style) => BACKGROUNDS.map((background) => [style, background])))(
    'finds the back of a %s hand before a %s background',
    (style, background) => {
      for (const number of upTo(3)) {
        const { image, toHand } = renderCapture(number, 0, style, { background });
        const { x, y } = examined(image).hand;
        expect(Math.hypot(...toHand([x, y]))).toBeLessThan(0.5);
      }
    },
  );

  it('finds a hand that covers an eighth of the width', () => {
    const wide = drawPlane(1280, 960, (x, y) => sampleAt(fist, x - 600, y - 300) || 0.02);
    expect(scoreOf(reference, templateOf(wide))).toBeGreaterThan(50);
  });

  it('takes a clear mask with no disc for a hand, unless it is only an arm', () => {
    const {
      image,
      toHand,
      toPixel: pixelOf,
    } = renderCapture(1, 0, 'open', { background: 'light', posture: { sleeve: undefined } });
    function foundWithoutDisc(scene) {
      const maps = engine.finder.look(scene);
      vi.spyOn(engine.finder, 'look').mockReturnValueOnce({ ...maps, disc: mapPlane(maps.disc, () => -9) });
      return engine.finder.find(scene).hand;
    }
    const { x, y } = foundWithoutDisc(image);
    expect(Math.hypot(...toHand([x, y]))).toBeLessThan(0.5);
    const [wrist] = pixelOf([0, -1.3]);
    expect(
      foundWithoutDisc(drawPlane(640, 480, (column, row) => sampleAt(image, Math.min(638, column + wrist), row))),
    ).toBeUndefined();
  });

  it('does not take a second look that is all skin for a small hand', () => {
    const wide = drawPlane(1280, 960, (x, y) => sampleAt(fist, x - 600, y - 300) || 0.02);
    const look = Finder.prototype.look.bind(engine.finder);
    const spy = vi.spyOn(engine.finder, 'look').mockImplementation((image, box, pixels) => {
      const maps = look(image, box, pixels);
      return box ? { ...maps, skin: mapPlane(maps.skin, () => 9) } : maps;
    });
    expect(engine.finder.find(wide).hand).toBeUndefined();
    spy.mockRestore();
    expect(engine.finder.find(wide).hand).toBeDefined();
  });

  it('refuses every empty scene, most as having no hand', () => {
    const reasons = upTo(24).map((seed) => {
      const random = new Random('empty', seed);
      return examined(resize(drawBackground(random, 160, seed % 8), 320, 320)).refusal;
    });
    expect(reasons).not.toContain(undefined);
    expect(reasons.filter((reason) => reason === 'no-hand').length).toBeGreaterThan(20);
  });

  it.each(BACKGROUNDS)('refuses a whole scene with a %s background that is declared a crop', (background) => {
    for (const style of ['fist', 'open'])
      expect(examined(renderCapture(1, 0, style, { background }).image, { roi: true }).refusal).toBe('not-a-crop');
  });

  it('takes a declared crop of skin as it is', () => {
    const [x, y] = toPixel([0, 0]).map(Math.round);
    const crop = cropPlane(fist, x - 70, y - 70, 140, 140);
    expect(examined(crop, { roi: true }).hand).toMatchObject({ x: 69.5, y: 69.5, radius: 70 });
    expect(scoreOf(reference, templateOf(crop, { roi: true }))).toBeGreaterThan(50);
  });
});

describe('a refusal names', () => {
  it('a second hand, but not cloth in the shape of one', () => {
    const beside = (other) => drawPlane(752, 280, (x, y) => (x < 376 ? other : fist).data[y * 376 + (x % 376)]);
    expect(examined(beside(renderCapture(2, 0, 'fist').image)).refusal).toBe('several-hands');
    const fabric = drawFabric(new Random('knit', 1), 376, 'unlikeSkin').data;
    const knitted = mapPlane(
      renderCapture(2, 0, 'fist', { veins: 0 }).image,
      (level, i) => level * (0.8 + 0.2 * fabric[i]),
    );
    expect(engine.finder.find(beside(knitted)).rivals).toHaveLength(1);
    expect(scoreOf(reference, templateOf(beside(knitted)))).toBeGreaterThan(50);
  });

  it.each([
    ['left', -1, 0],
    ['right', 1, 0],
    ['top', 0, -1],
    ['bottom', 0, 1],
  ])('a hand that is half out of view at the %s', (_side, dx, dy) => {
    const [x, y] = toPixel([0, 0]);
    expect(examined(shifted(fist, dx * (dx < 0 ? x : 376 - x), dy * (dy < 0 ? y : 280 - y))).refusal).toBe(
      'partly-out-of-view',
    );
  });

  it('blur, which lowers the quality before that', () => {
    const [sharp, soft, smeared] = [fist, blur(fist, 5), blur(fist, 10)].map((image) => examined(image));
    expect(soft.pattern.quality).toBeLessThan(sharp.pattern.quality);
    expect(smeared.refusal).toBe('blurred');
  });
});

it.each([
  ['rows', 0, 1 / 3],
  ['columns', 1 / 2, 0],
  ['wide rows', 0, 1 / 6],
])('bands of flicker along %s cost a hand little', (_name, acrossX, acrossY) => {
  const banded = mapPlane(
    fist,
    (level, i) => level * (0.85 + 0.15 * Math.sin(acrossX * (i % 376) + acrossY * Math.floor(i / 376))),
  );
  expect(scoreOf(reference, templateOf(banded))).toBeGreaterThan(
    Math.max(100, 0.6 * scoreOf(reference, templateOf(fist))),
  );
});
