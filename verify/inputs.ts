/** What a program may pass in the place of an image. The recogniser checks images themselves. */
import { z } from 'zod';
import { template as templateSchema } from '../src/engine/limits.js';
import type { Capture, Extraction, Presentation, Recogniser } from '../src/engine/types.js';

/** An image or a burst, or what the recogniser has already made of one. */
export type Probe = Presentation | Pick<Extraction, 'template'>;

export function isPresentation(input: unknown): input is Presentation {
  return typeof input === 'string' || input instanceof Uint8Array || Array.isArray(input) || 'data' in Object(input);
}

const isTemplate = (input: unknown): boolean => templateSchema.safeParse(input).success;

function isCapture(input: unknown): boolean {
  const { template, sample, fingerprint } = Object(input) as Partial<Capture>;
  return isTemplate(template) && sample instanceof Uint8Array && /^[0-9a-f]{64}$/.test(String(fingerprint));
}

const IMAGE = 'expected a path, bytes, {data, width, height}, an array of those,';

export const probe = z.custom<Probe>(
  (input) => isPresentation(input) || isTemplate(Object(input).template),
  `${IMAGE} or {template}`,
);

export const imageOrCapture = z.custom<Presentation | Capture>(
  (input) => isPresentation(input) || isCapture(input),
  `${IMAGE} or a capture`,
);

export const openedRecogniser = z.custom<Recogniser>(
  (input) => typeof Object(input).extract === 'function',
  'expected what openRecogniser resolves to',
);
