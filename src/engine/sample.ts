/** A sample is the cropped hand as a JPEG file, with where the hand lies in it. It outlives models and extractors. */
import { z } from 'zod';
import { pack, unpack } from '../util/container.js';
import { InputError } from '../util/errors.js';
import { decodeImage, toImage } from '../image/decode.js';
import { framePixels, type HandCrop } from '../image/hand-frame.js';
import { largest, mapPlane } from '../image/plane.js';

/** Its rounding adds less noise than any sensor has. */
const JPEG_QUALITY = 90;

const header = z.object({
  format: z.literal(1),
  left: z.int(),
  top: z.int(),
  threshold: z.number(),
  placement: z.object({ x: z.number(), y: z.number(), scale: z.number() }),
});

export async function encodeSample({ image, threshold, ...place }: HandCrop): Promise<Uint8Array> {
  // Brightened to use all 8 bits; the vein map does not depend on the gain.
  const gain = 1 / largest(image.data);
  const jpeg = await toImage(mapPlane(image, (level) => gain * level))
    .jpeg({ quality: JPEG_QUALITY })
    .toBuffer();
  return pack({ format: 1, threshold: gain * threshold, ...place } satisfies z.infer<typeof header>, jpeg);
}

export async function decodeSample(sample: Uint8Array): Promise<HandCrop> {
  const stored = header.safeParse(unpack(sample).header);
  if (!stored.success) throw new InputError('A stored sample is of a format that this version does not know.');
  return { ...stored.data, image: await decodeImage(sampleImage(sample)) };
}

/** The crop, as a JPEG file. */
export function sampleImage(sample: Uint8Array): Uint8Array {
  return unpack(sample).body;
}

/** The hand frame, as a PNG file. A template's graph lies in its pixels. */
export async function samplePicture(sample: Uint8Array): Promise<Buffer> {
  return toImage(framePixels(await decodeSample(sample)))
    .png()
    .toBuffer();
}
