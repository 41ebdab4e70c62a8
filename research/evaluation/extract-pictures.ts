// What most published methods start from: the crop, the skin mask and the vein map, on one grid.
import path from 'node:path';
import { brightened, pngOf } from '../inspect/drawing.js';
import { writePrivate } from '../report/output.js';
import { decodeSample } from '../../src/engine/sample.js';
import type { Capture } from '../../src/engine/types.js';
import { decodeImage } from '../../src/image/decode.js';
import { HAND_FRAME, MAP_SIDE, onSensor, type Placement } from '../../src/image/map-grid.js';
import { blur, resize } from '../../src/image/opencv.js';
import { drawPlane, mapPlane, type Plane, sampleAt } from '../../src/image/plane.js';

/** File names, inside the folder of pictures. */
export type PictureFiles = Record<'crop' | 'mask' | 'veins', string>;

/** Of a key, this many last characters name its pictures, which keeps a name under 255 bytes in any script. */
const KEPT_CHARACTERS = 58;

/** A name for each key's pictures that holds no folder, and is its own even where letter case does not count. */
export function pictureStems(keys: readonly string[]): string[] {
  const uses = new Map<string, number>();
  return keys.map((key) => {
    const plain = key.replace(/\.[^./\\]*$/, '').replace(/[^\p{L}\p{N}_-]+/gu, '_');
    const end = [...plain].slice(-KEPT_CHARACTERS).join('');
    const stem = end.replace(/^[_-]+/, '') || 'image';
    const use = (uses.get(stem.toLowerCase()) ?? 0) + 1;
    uses.set(stem.toLowerCase(), use);
    return use === 1 ? stem : `${stem}.${use}`;
  });
}

/** From the file, since a stored sample has been through JPEG. It is brightened to use all 8 bits. */
async function cropOf(file: string, placement: Placement): Promise<Plane> {
  const image = await decodeImage(file);
  // Detail finer than a pixel of the crop would alias.
  const smooth = placement.scale > 1 ? blur(image, Math.sqrt(placement.scale ** 2 - 1) / 2) : image;
  return brightened(drawPlane(HAND_FRAME, HAND_FRAME, (x, y) => sampleAt(smooth, ...onSensor(placement, [x, y]))));
}

const enlarged = (map: ArrayLike<number>): Plane =>
  resize({ width: MAP_SIDE, height: MAP_SIDE, data: Float32Array.from(map) }, HAND_FRAME, HAND_FRAME);

export async function writePictures(
  { template, sample }: Pick<Capture, 'template' | 'sample'>,
  source: string,
  folder: string,
  stem: string,
): Promise<PictureFiles> {
  const write = async (kind: keyof PictureFiles, plane: Plane): Promise<string> => {
    const name = `${stem}.${kind}.png`;
    await writePrivate(path.join(folder, name), [await pngOf(plane)]);
    return name;
  };
  const mask = mapPlane(enlarged((await decodeSample(sample)).skin), (share) => Math.round(share));
  const veins = mapPlane(enlarged(template.veins), (value) => (128 + value) / 255);
  const crop = await cropOf(source, template.placement);
  return { crop: await write('crop', crop), mask: await write('mask', mask), veins: await write('veins', veins) };
}
