import { decodeImage, toImage } from '../../src/image/decode.js';
import type { SystemMetrics } from '../evaluation/metrics.js';
import { picturedPairs, type Pictures } from './errors.js';
import type { NamedPair } from '../evaluation/failures/worst-pairs.js';

type Side = keyof Omit<NamedPair, 'score'>;

/** Twice the size on the page, for sharp screens. */
const PICTURE_SIDE = 300;

async function thumbnail(file: string): Promise<string> {
  const image = toImage(await decodeImage(file));
  const jpeg = await image
    .resize(PICTURE_SIDE, PICTURE_SIDE, { fit: 'inside', withoutEnlargement: true })
    .jpeg()
    .toBuffer();
  return `data:image/jpeg;base64,${jpeg.toString('base64')}`;
}

/** Thumbnails of the pairs that the page lists. Two manifests may use one key for two files, hence the side. */
export async function loadPictures(
  system: SystemMetrics,
  fileOf: (image: NamedPair[Side], side: Side) => string,
): Promise<Pictures> {
  const pictures = new Map<NamedPair[Side], string>();
  for (const pair of picturedPairs(system)) {
    for (const side of ['probe', 'reference'] as const)
      pictures.set(pair[side], await thumbnail(fileOf(pair[side], side)));
  }
  return (image) => pictures.get(image);
}
