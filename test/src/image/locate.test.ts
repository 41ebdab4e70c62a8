import { describe, expect, it } from 'vitest';
import { locateHand } from '../../../src/image/locate.js';
import { drawPlane } from '../../../src/image/plane.js';
import { renderCapture } from '../../../research/synthetic/capture.js';
import { SENSORS } from '../../../research/synthetic/sensors.js';

const sleeve = (halfWidth, cuff, brightness) => ({ halfWidth, cuff, brightness });

describe('finding the back of the hand', () => {
  it.each([
    ['spread fingers and a bare arm', { spread: 0.2, sleeve: undefined }],
    ['a bright sleeve far wider than the hand', { spread: 0.2, sleeve: sleeve(1.8, -1.5, 1.1) }],
    ['a grey sleeve wider than the hand', { spread: 0.15, sleeve: sleeve(1.5, -1.6, 0.4) }],
    ['a wide sleeve over the wrist', { spread: 0.25, sleeve: sleeve(1.7, -1.1, 1) }],
    ['closed fingers and a wide sleeve', { spread: 0, sleeve: sleeve(1.6, -1.6, 1) }],
    ['a fist and a wide sleeve', { spread: undefined, sleeve: sleeve(1.6, -1.6, 1) }],
  ])('copes with %s', (_what, posture) => {
    for (const hand of [1, 2, 3]) {
      const { image, toHand } = renderCapture(hand, 0, 'open', { posture });
      // With the arm's side of the picture repeated, the sleeve has room for the largest circle.
      const longer = drawPlane(
        image.width + 200,
        image.height,
        (x, y) => image.data[y * image.width + Math.min(x, image.width - 1)],
      );
      const { x, y, radius } = locateHand(longer);
      expect(Math.hypot(...toHand([x, y]))).toBeLessThan(0.65);
      expect(Math.abs(Math.log(radius / SENSORS.open.unit))).toBeLessThan(0.25);
    }
  });

  it('takes the whole of a close-up', () => {
    expect(locateHand(renderCapture(1, 0, 'close-up').image).radius).toBeGreaterThan(0.47 * SENSORS['close-up'].width);
  });

  it('finds nothing in the dark', () => {
    expect(locateHand(drawPlane(100, 100, () => 0))).toBeUndefined();
  });
});
