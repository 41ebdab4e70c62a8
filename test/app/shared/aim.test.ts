import sharp from 'sharp';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { aimOf } from '../../../app/shared/aim.js';
import { pictureOf } from '../../../research/synthetic/film.js';
import { openRecogniser } from '../../../src/engine/open.js';
import { hand } from '../../support/service.js';

let recogniser, good;
beforeAll(async () => {
  recogniser = await openRecogniser();
  good = await sharp(await hand(1))
    .resize({ width: 560 })
    .toBuffer();
});
afterAll(() => recogniser.close());

const changed = (change) => change(sharp(good)).toBuffer();

async function banded() {
  const { data, width, height } = await pictureOf(good);
  const levels = Uint8ClampedArray.from(data, (level, i) => level * (1 + 0.05 * Math.sin(Math.floor(i / width) / 3)));
  return { data: levels, width, height };
}

it.each([
  ['a good picture', () => good, undefined, /^$/],
  ['a small hand', () => changed((image) => image.resize({ width: 200 })), 'Width of the hand', /closer/],
  ['dim skin', () => changed((image) => image.linear(0.3)), 'Level of the skin', /Add light/],
  ['white skin', () => changed((image) => image.linear(1.6)), 'Level of the skin', /Dim the light/],
  ['a soft picture', () => changed((image) => image.blur(10)), 'Sharpness', /Focus/],
  ['bands', banded, 'Flicker', /direct current/],
  ['no light', () => changed((image) => image.linear(0)), undefined, /infrared light/],
])('names the first thing to change for %s', async (_, image, name, words) => {
  const { readings, next } = aimOf(await recogniser.guide(await image()));
  expect([readings.find(({ remedy }) => remedy)?.name, next ?? '']).toEqual([name, expect.stringMatching(words)]);
});
