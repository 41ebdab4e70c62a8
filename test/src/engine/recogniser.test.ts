import path from 'node:path';
import { deflateRawSync } from 'node:zlib';
import sharp from 'sharp';
import { afterAll, describe, expect, it } from 'vitest';
import { openRecogniser } from '../../../src/engine/open.js';
import { decodeTemplate, encodeTemplate } from '../../../src/engine/template-codec.js';
import { InputError, UnusableCaptureError } from '../../../src/util/errors.js';
import { toImage } from '../../../src/image/decode.js';
import { drawPlane, mapPlane } from '../../../src/image/plane.js';
import { shippedModels } from '../../../src/engine/model-file.js';
import { tf } from '../../../src/network/tf.js';
import { Random } from '../../../research/random.js';
import { renderCapture, syntheticPng } from '../../../research/synthetic/capture.js';
import { scratchFolders } from '../../support/data.js';
import { derivedModel } from '../../support/model.js';

const scratch = scratchFolders();
const handlersBefore = process.listenerCount('uncaughtException');
const engine = await openRecogniser();
afterAll(() => engine.close());

const templateOf = async (image, by = engine) => (await by.extract(await image)).template;
const scoreOf = async (a, b, by = engine) => (await by.compare(a, [b]))[0].score;
const [reference, probe, impostor] = await Promise.all([syntheticPng(1, 0), syntheticPng(1, 1), syntheticPng(3, 0)]);

describe.each(shippedModels())('the model %s', (model) => {
  it.each(['fist', 'close-up'])('tells a %s from an impostor', async (style) => {
    const by = await openRecogniser({ model });
    const [a, b, c] = await Promise.all(
      [
        [4, 0],
        [4, 1],
        [6, 0],
      ].map(([hand, capture]) => templateOf(syntheticPng(hand, capture, style), by)),
    );
    expect(await scoreOf(a, b, by)).toBeGreaterThan(50);
    expect(await scoreOf(a, c, by)).toBeLessThan(30);
    await by.close();
  });
});

describe('the recogniser', () => {
  it.each([
    [37, 0.7],
    [180, 1],
    [251, 2.5],
  ])('needs no option for a turn of %i° at %f times the size', async (degrees, zoom) => {
    const turned = await sharp(probe)
      .resize(Math.round(376 * zoom))
      .toBuffer()
      .then((bytes) => sharp(bytes).rotate(degrees).toBuffer());
    expect(await scoreOf(await templateOf(reference), await templateOf(turned))).toBeGreaterThan(50);
  });

  it('takes a mirror image for another hand', async () => {
    expect(await scoreOf(await templateOf(reference), await templateOf(sharp(probe).flop().toBuffer()))).toBeLessThan(
      40,
    );
  });

  it('scores a pair the same either way round, after storage, and in a worker', async () => {
    const [a, b] = [await templateOf(reference), await templateOf(probe)];
    const [[forwards], [backwards]] = [await engine.compare(a, [b]), await engine.compare(b, [a])];
    expect(backwards).toEqual({
      ...forwards,
      rotation: -forwards.rotation,
      pairs: forwards.pairs.map(([i, j]) => [j, i]),
    });
    expect(forwards.fmr).toBeCloseTo(10 ** (-forwards.score / 10), 12);
    expect(await engine.compare(decodeTemplate(encodeTemplate(a)), [b])).toEqual([forwards]);
    const pool = await openRecogniser({ workers: 1 });
    expect(await pool.compare(await templateOf(reference, pool), [b])).toEqual([forwards]);
    await expect(pool.extract(Buffer.from('text'))).rejects.toThrow(InputError);
    await expect(
      pool.extract(
        await toImage(drawPlane(99, 99, () => 0))
          .png()
          .toBuffer(),
      ),
    ).rejects.toThrow(UnusableCaptureError);
    await pool.close();
  });

  it.each(['fist', 'open'])('restores a template from the sample of a %s hand', async (style) => {
    const { sample, template } = await engine.capture(await syntheticPng(3, 0, style));
    const later = await templateOf(syntheticPng(3, 1, style));
    expect(await scoreOf(await engine.restore(sample), later)).toBeGreaterThan(0.85 * (await scoreOf(template, later)));
  });

  it("never compares another model's templates", async () => {
    const other = await openRecogniser({ model: await derivedModel(path.join(scratch(), 'other')) });
    await expect(engine.compare(await templateOf(reference), [await templateOf(impostor, other)])).rejects.toThrow(
      'cannot be compared',
    );
    await other.close();
  });

  it.each([Buffer.alloc(0), Buffer.from('text'), deflateRawSync(Buffer.alloc(2 ** 24)), 'text', null])(
    'refuses bytes that are no template, briefly (%#)',
    (bytes) => expect(() => decodeTemplate(bytes)).toThrow(/^These bytes are not a template.{0,40}$/),
  );

  it('leaves no tensor and no error handler behind', async () => {
    const before = tf.memory().numTensors;
    await scoreOf(await templateOf(reference), await templateOf(probe));
    expect(tf.memory().numTensors).toBe(before);
    expect(process.listenerCount('uncaughtException')).toBe(handlersBefore);
  });

  const { image } = renderCapture(1, 0, 'fist');
  const random = new Random('noise');

  it.each([
    ['too-dark', mapPlane(image, (level) => level / 60)],
    ['overexposed', mapPlane(image, (level) => (level > 0.15 ? 1 : 0))],
    ['too-small', drawPlane(47, 35, (x, y) => image.data[8 * (y * 376 + x)])],
    ['no-hand', drawPlane(300, 300, () => 0.5)],
    ['too-noisy', drawPlane(300, 300, () => random.next())],
    ['no-hand', drawPlane(300, 300, (x, y) => 0.6 + 0.1 * Math.sin((x + y / 2) / 4))],
    ['no-veins', mapPlane(image, (level) => (level > 0.15 ? 0.6 : 0.03))],
  ])('refuses a capture as %s', async (reason, plane) => {
    await expect(templateOf(toImage(plane).png().toBuffer())).rejects.toMatchObject({ reason });
  });
});
