/** What the engine accepts from a caller. */
import { z } from 'zod';
import { checked } from '../util/arguments.js';
import { InputError } from '../util/errors.js';
import type { ExtractOptions, ImageSource, RawFrame, Recogniser, Template } from './types.js';

/** Half a second of a camera's frames. */
export const MAX_FRAMES = 16;

/** Linux's limit. A longer string is an encoded image, which a message must not quote. */
const LONGEST_PATH = 4096;

function isRawFrame(value: unknown): value is RawFrame {
  const { data, width, height } = Object(value) as RawFrame;
  const levels = data instanceof Uint8Array || data instanceof Uint8ClampedArray || data instanceof Uint16Array;
  return levels && [width, height].every((side) => Number.isInteger(side) && side > 0);
}

export function checkedImage(image: unknown): ImageSource {
  if (image instanceof Uint8Array || (typeof image === 'string' && image.length <= LONGEST_PATH)) return image;
  if (!isRawFrame(image))
    throw new InputError("An image is a path, a file's bytes, or {data, width, height} with 8-bit or 16-bit levels.");
  const { data, width, height } = image;
  if (data.length === width * height) return { data, width, height };
  throw new InputError(`A frame of ${width}×${height} needs one grey level per pixel, and has ${data.length}.`);
}

function checkedFrames(presentation: unknown): ImageSource[] {
  const frames: unknown[] = Array.isArray(presentation) ? presentation : [presentation];
  if (frames.length < 1 || frames.length > MAX_FRAMES)
    throw new InputError(`A burst has 1 to ${MAX_FRAMES} frames, and this one has ${frames.length}.`);
  return Array.from(frames, checkedImage);
}

export const recogniserOptions = z.strictObject({
  model: z.string().max(LONGEST_PATH).optional(),
  workers: z.int().min(0).optional(),
});

const extractOptions = z.strictObject({ roi: z.boolean(), withSample: z.boolean() }).partial().optional();

/** A number is the index that `images.map(recogniser.extract)` passes. */
const checkedOptions = (options: unknown): ExtractOptions | undefined =>
  typeof options === 'number' ? undefined : checked('The options of an extraction', extractOptions, options);

export const template = z.custom<Template>((value) => {
  const { modelId, quality, embedding, features, veins, graph } = Object(value) as Partial<Template>;
  const arrays = [embedding, features, veins, graph?.x];
  return typeof modelId === 'string' && typeof quality === 'number' && arrays.every((part) => ArrayBuffer.isView(part));
}, 'expected a template');
const templates = z.array(template);
const bytes = z.instanceof(Uint8Array);
const someTemplates = templates.min(1);
const sketchList = z.array(bytes);

/** The same recogniser, which first checks its arguments, in the caller's thread. */
export function guarded(inner: Recogniser): Recogniser {
  return {
    ...inner,
    extract: async (presentation, options) => inner.extract(checkedFrames(presentation), checkedOptions(options)),
    capture: async (presentation, options) => inner.capture(checkedFrames(presentation), checkedOptions(options)),
    guide: async (image, options) => inner.guide(checkedImage(image), checkedOptions(options)),
    restore: async (sample) => inner.restore(checked('The sample', bytes, sample)),
    fuse: async (all) => inner.fuse(checked('The templates', someTemplates, all)),
    rank: async (probe, sketches) =>
      inner.rank(checked('The probe', template, probe), checked('The sketches', sketchList, sketches)),
    compare: async (probe, references) =>
      inner.compare(checked('The probe', template, probe), checked('The references', templates, references)),
  };
}
