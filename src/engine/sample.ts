/** A sample is the cropped hand as a JPEG file, with where the hand lies in it. It outlives models and extractors. */
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { z } from 'zod';
import { decodeImage, toImage } from '../image/decode.js';
import { framePixels, type HandCrop, skinMask } from '../image/hand-frame.js';
import { largest, mapPlane } from '../image/plane.js';
import { pack, unpack } from '../util/container.js';
import { InputError } from '../util/errors.js';
import type { Finder } from './finder.js';

/** Its rounding adds less noise than any sensor has. */
const JPEG_QUALITY = 90;

const header = z.object({
  format: z.literal([1, 2]),
  left: z.int(),
  top: z.int(),
  placement: z.object({ x: z.number(), y: z.number(), scale: z.number() }),
  /** From format 2: the skin mask, deflated. */
  skin: z.base64().optional(),
});

export async function encodeSample({ image, skin, ...place }: HandCrop): Promise<Uint8Array> {
  // Brightened to use all 8 bits; the vein map does not depend on the gain.
  const gain = 1 / largest(image.data);
  const jpeg = await toImage(mapPlane(image, (level) => gain * level))
    .jpeg({ quality: JPEG_QUALITY })
    .toBuffer();
  const stored: z.infer<typeof header> = { format: 2, ...place, skin: deflateRawSync(skin).toString('base64') };
  return pack(stored, jpeg);
}

async function readSample(sample: Uint8Array): Promise<z.infer<typeof header> & Pick<HandCrop, 'image'>> {
  const stored = header.safeParse(unpack(sample).header);
  if (!stored.success) throw new InputError('A stored sample is of a format that this version does not know.');
  return { ...stored.data, image: await decodeImage(sampleImage(sample)) };
}

/** A sample of format 1 has no mask, so the finder makes one from its crop. */
export async function decodeSample(sample: Uint8Array, finder?: () => Promise<Finder>): Promise<HandCrop> {
  const { skin, ...crop } = await readSample(sample);
  if (skin !== undefined) return { ...crop, skin: inflateRawSync(Buffer.from(skin, 'base64')) };
  if (finder === undefined) throw new InputError('A sample of format 1 needs the hand finder.');
  return { ...crop, skin: skinMask((await finder()).look(crop.image), { x: crop.left, y: crop.top, scale: 1 }) };
}

/** The crop, as a JPEG file. */
export function sampleImage(sample: Uint8Array): Uint8Array {
  return unpack(sample).body;
}

/** The hand frame, as a PNG file. A template's graph lies in its pixels. */
export async function samplePicture(sample: Uint8Array): Promise<Buffer> {
  return toImage(framePixels(await readSample(sample)))
    .png()
    .toBuffer();
}
