import { afterAll, describe, expect, it } from 'vitest';
import { renderCapture } from '../../../research/synthetic/capture.js';
import { openRecogniser } from '../../../src/engine/open.js';
import { drawPlane, mapPlane } from '../../../src/image/plane.js';
import { InputError } from '../../../src/util/errors.js';
import { Random } from '../../../src/util/random.js';
import { rawFrame } from '../../support/engine.js';
import { upTo } from '../../support/network.js';

const engine = await openRecogniser();
afterAll(() => engine.close());

const random = new Random('frames');
const frame = (hand, capture, noise = 0) =>
  rawFrame(mapPlane(renderCapture(hand, capture, 'fist').image, (level) => level + random.normal(noise)));
const empty = rawFrame(drawPlane(376, 280, () => 0.1));
const reference = (await engine.extract(frame(1, 0))).template;
const scoreOf = async (presentation) =>
  (await engine.compare((await engine.extract(presentation)).template, [reference]))[0].score;

describe('a burst', () => {
  it('drops its unusable frames, and says how many it used', async () => {
    const frames = [empty, frame(1, 1), frame(1, 2), empty];
    expect((await engine.extract(frames)).frames).toEqual({ given: 4, used: 2 });
    expect(await scoreOf(frames)).toBeGreaterThan(50);
  });

  it('scores higher than any of its noisy frames, and an impostor does not', async () => {
    const frames = [1, 2, 3, 4].map((capture) => frame(1, capture, 0.04));
    expect(await scoreOf(frames)).toBeGreaterThan(Math.max(...(await Promise.all(frames.map(scoreOf)))));
    expect(await scoreOf([1, 2, 3, 4].map((capture) => frame(3, capture, 0.04)))).toBeLessThan(30);
  });

  it.each(upTo(3))('is refused if frame %i shows another hand', async (place) => {
    const frames = [frame(1, 1), frame(1, 2)].toSpliced(place, 0, frame(3, 0));
    await expect(engine.extract(frames)).rejects.toMatchObject({ reason: 'different-hands' });
  });

  it('gives the advice for the frame that came nearest', async () => {
    const black = rawFrame(drawPlane(376, 280, () => 0));
    await expect(engine.extract([black, empty, black])).rejects.toMatchObject({ reason: 'no-hand' });
  });

  it.each([0, 17])('of %i frames is bad input', async (count) => {
    await expect(engine.extract(upTo(count).map(() => empty))).rejects.toThrow(InputError);
  });
});

it('fuses samples of one hand in any order, and leaves out another hand', async () => {
  const [a, b, other] = await Promise.all(
    [frame(1, 1), frame(1, 2), frame(3, 0, 0.04)].map(async (image) => (await engine.extract(image)).template),
  );
  const fused = await engine.fuse([a, b]);
  expect(fused.toSensor).toHaveLength(2);
  expect(await engine.fuse([other, b, a])).toEqual(fused);
});
