/** Something the user gave us is wrong. The message names the file or value and the cause. */
export class InputError extends Error {
  override readonly name: string = 'InputError';
}

/** What the person at the sensor should change, for each reason that a capture is refused. */
export const CAPTURE_ADVICE = {
  'too-small': 'The hand covers too few pixels. Move it closer or use a higher resolution.',
  'too-dark': 'The image is too dark. Switch on the infrared light or lengthen the exposure.',
  overexposed: 'The skin is overexposed. Dim the light or shorten the exposure.',
  'no-hand': 'No hand was found. Hold the back of one hand in view.',
  'several-hands': 'More than one hand is in view. Present one hand only.',
  'partly-out-of-view': 'The hand is partly out of view. Move it in, to the middle.',
  covered: 'Something covers the back of the hand. Take off the glove or the plaster, or wash off the ink.',
  sleeve: 'A sleeve or a bracelet covers the back of the hand. Pull it back.',
  'not-a-crop': 'The image was declared a crop of skin, but shows a hand with a background. Leave out "roi".',
  blurred: 'The image is blurred. Hold the hand still, and check the focus.',
  flicker: 'Bands from a flickering light hide the veins. Use a steady light, or shade the sensor from the lamp.',
  'different-hands': 'The frames show different hands. Present one hand, and keep it in view.',
  'shared-pattern':
    'The capture resembles many hands. Keep shadows off the hand, clean the glass, and take off any glove or stamp.',
  'low-quality': 'The capture is not clear enough to enrol. Make a fist, hold it still and move it closer.',
  'too-noisy': 'Noise hides any veins. Check that a hand is in view, add light and lower the gain.',
  'no-veins': 'No veins are visible. Take off any glove, use near-infrared light, check the focus and warm the hand.',
} as const;

export type RefusalReason = keyof typeof CAPTURE_ADVICE;

/** A readable image that shows no usable veins. */
export class UnusableCaptureError extends Error {
  override readonly name: string = 'UnusableCaptureError';
  readonly advice: string;

  constructor(
    readonly reason: RefusalReason,
    readonly source?: string,
  ) {
    super(source === undefined ? CAPTURE_ADVICE[reason] : `${source}: ${CAPTURE_ADVICE[reason]}`);
    this.advice = CAPTURE_ADVICE[reason];
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
