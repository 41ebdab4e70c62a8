import { afterAll, describe, expect, it } from 'vitest';
import { renderCapture } from '../../../research/synthetic/capture.js';
import { openRecogniser } from '../../../src/engine/open.js';
import { drawPlane, mapPlane, sampleAt } from '../../../src/image/plane.js';
import { resize } from '../../../src/image/opencv.js';
import { areaOf } from '../../../src/image/vein-map.js';
import { InputError } from '../../../src/util/errors.js';
import { Random } from '../../../research/random.js';
import { rawFrame } from '../../support/engine.js';
import { upTo } from '../../support/network.js';

const engine = await openRecogniser();
afterAll(() => engine.close());

const random = new Random('frames');
const frame = (hand, capture, noise = 0) =>
  rawFrame(mapPlane(renderCapture(hand, capture, 'fist').image, (level) => level + random.normal(noise)));
const empty = rawFrame(drawPlane(376, 280, () => 0.1));
const [clear, small] = [renderCapture(1, 1, 'fist').image, resize(renderCapture(3, 0, 'fist').image, 150, 112)];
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

  it.each([
    ['faint', () => rawFrame(renderCapture(3, 0, 'fist', { veins: 0.35 }).image)],
    ['small', () => rawFrame(drawPlane(376, 280, (x, y) => sampleAt(small, x - 110, y - 80) || 0.025))],
  ])('is refused if it shows another hand that is %s', async (_how, other) => {
    await expect(engine.extract([frame(1, 1), frame(1, 2), other()])).rejects.toMatchObject({
      reason: 'different-hands',
    });
  });

  it('counts identical frames once', async () => {
    const [once, thrice] = [await engine.extract(frame(1, 1)), await engine.extract(upTo(3).map(() => frame(1, 1)))];
    expect(thrice).toEqual({ ...once, frames: { given: 3, used: 1 } });
  });

  it('drops an unreadable frame, but fails if all are, or if a file is missing', async () => {
    const junk = Buffer.from('not an image');
    expect((await engine.extract([junk, frame(1, 1)])).frames).toEqual({ given: 2, used: 1 });
    await expect(engine.extract([junk, junk])).rejects.toThrow(InputError);
    await expect(engine.extract(['no-such-frame.png', frame(1, 1)])).rejects.toThrow('no-such-frame.png');
  });

  it.each([
    ['torn', (x, y) => sampleAt(clear, y > 150 ? (x + 120) % 375 : x, y)],
    ['half lit', (x, y) => (y > 140 ? 0.1 : 1) * sampleAt(clear, x, y)],
    ['cut short', (x, y) => (y > 150 ? 0.5 : sampleAt(clear, x, y))],
    ['glaring', (x, y) => 1.7 * sampleAt(clear, x, y)],
  ])('neither enrols nor suffers from a frame that is %s', async (_how, draw) => {
    const [good, spoiled] = [upTo(3).map(() => frame(1, 1, 0.01)), rawFrame(drawPlane(376, 280, draw))];
    expect(await scoreOf([spoiled, ...good])).toBeGreaterThan(0.85 * (await scoreOf(good)));
    const fingerprints = await Promise.all(good.map(async (one) => (await engine.extract(one)).fingerprint));
    expect(fingerprints).toContain((await engine.capture([spoiled, ...good])).fingerprint);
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
  for (const one of [a, b]) expect(fused.descriptors).not.toEqual(one.descriptors);
  expect(await engine.fuse([other, b, a])).toEqual(fused);
});

it('fuses all the skin that any sample shows', async () => {
  const glaring = (column, row) =>
    rawFrame(
      drawPlane(
        376,
        280,
        (x, y) => sampleAt(clear, x, y) * (1 + Math.exp(-((Math.hypot(x - column, y - row) / 50) ** 2))),
      ),
    );
  const [whole, ...parts] = await Promise.all(
    [rawFrame(clear), glaring(165, 90), glaring(215, 175)].map(async (image) => (await engine.extract(image)).template),
  );
  for (const part of parts) expect(areaOf(part)).toBeLessThan(0.8 * areaOf(whole));
  expect(areaOf(await engine.fuse(parts))).toBeGreaterThan(0.9 * areaOf(whole));
});

it('tells frames of one pose from separate presentations', async () => {
  const fused = async (frames) =>
    engine.fuse(await Promise.all(frames.map(async (image) => (await engine.extract(image)).template)));
  expect((await fused(upTo(3).map(() => frame(1, 1, 0.01)))).repeatedPoses).toBe(2);
  expect((await fused(upTo(3).map((capture) => frame(1, capture)))).repeatedPoses).toBe(0);
});
