import { describe, expect, it } from 'vitest';
import { renderCapture, syntheticPng } from '../../../research/synthetic/capture.js';
import { HAND_STYLES } from '../../../research/synthetic/styles.js';

describe.each(HAND_STYLES)('a synthetic %s hand', (style) => {
  it('is the same for the same numbers, and for no others', async () => {
    const [first, again, ...others] = await Promise.all(
      [
        [1, 0],
        [1, 0],
        [1, 1],
        [3, 0],
      ].map(([hand, capture]) => syntheticPng(hand, capture, style)),
    );
    expect([again, ...others].map((png) => png.equals(first))).toEqual([true, false, false]);
  });

  it.each([1, 2])('maps pixels to the skin and back, for hand %i', (hand) => {
    const { toHand, toPixel } = renderCapture(hand, 0, style);
    expect(toHand(toPixel([0.6, -0.6]))).toEqual([expect.closeTo(0.6, 1.7), expect.closeTo(-0.6, 1.7)]);
  });
});
