/** What a program may pass in the place of an image. The recogniser checks images themselves. */
import { z } from 'zod';
import type { Capture, Extraction, Presentation, Recogniser, Template } from '../src/engine/types.js';

/** An image or a burst, or what the recogniser has already made of one. */
export type Probe = Presentation | Pick<Extraction, 'template'>;

export function isPresentation(input: unknown): input is Presentation {
  return typeof input === 'string' || input instanceof Uint8Array || Array.isArray(input) || 'data' in Object(input);
}

function isTemplate(input: unknown): boolean {
  const { modelId, quality, embedding, features, graph } = Object(input) as Partial<Template>;
  const parts = [embedding, features, graph?.x];
  return typeof modelId === 'string' && typeof quality === 'number' && parts.every((part) => ArrayBuffer.isView(part));
}

function isCapture(input: unknown): boolean {
  const { template, sample, fingerprint } = Object(input) as Partial<Capture>;
  return isTemplate(template) && sample instanceof Uint8Array && /^[0-9a-f]{64}$/.test(String(fingerprint));
}

const IMAGE = 'expected a path, bytes, {data, width, height}, an array of those,';

export const template = z.custom<Template>(isTemplate, 'expected a template');

export const capture = z.custom<Capture>(isCapture, "expected a result of the recogniser's capture");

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
