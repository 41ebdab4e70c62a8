import { expect, it } from 'vitest';
import { calibrate, inspect, InputError, openRecogniser, syntheticPng, train } from '../../app/index.js';

const rows = [{ path: 'hand.png', subject: 's001' }];

it.each([
  ['Model', () => openRecogniser({ Model: 'kgcn' })],
  ['workers', () => openRecogniser({ workers: -1 })],
  ['step', () => train(rows, { out: 'new', step: 3 })],
  ['rows', () => train('hands.csv', { out: 'new' })],
  ['out', () => calibrate(rows, {})],
  ['ROI', () => inspect(['hand.png'], { out: 'stages', ROI: true })],
  ['style', () => syntheticPng(1, 0, 'palm')],
])('names the bad argument %s before it does any work', async (name, call) => {
  const error = await call().catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toContain(name);
});
