import { expect, test } from 'vitest';
import { z } from 'zod';
import { callback, checked, rate } from '../../../src/util/arguments.js';
import { InputError } from '../../../src/util/errors.js';

const options = z.strictObject({ fmr: rate.default(0.5), progress: callback().optional() });
const check = (value) => () => checked('The options', options, value);

test('gives the value with its defaults', () => {
  expect(check({})()).toEqual({ fmr: 0.5 });
});

test.each([
  [{ FMR: 0.1 }, 'The options: there is no option "FMR".'],
  [{ fmr: 1 }, 'The options: fmr: expected a rate between 0 and 1.'],
  [{ fmr: NaN }, 'The options: fmr: expected a rate between 0 and 1.'],
  [{ progress: 1 }, 'The options: progress: expected a function.'],
])('refuses %j', (value, message) => {
  expect(check(value)).toThrow(new InputError(message));
});

test('keeps the message short, whatever was passed', () => {
  const long = 'x'.repeat(100_000);
  for (const value of [long, { fmr: long }, { [long]: 1 }]) expect(check(value)).toThrow(/^.{20,120}$/);
});
