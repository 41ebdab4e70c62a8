/** A picture of each stage of extraction, and of a match. */
import { mkdir } from 'node:fs/promises';
import path from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { extractStages, type Stages } from '../../src/engine/extract.js';
import { Matcher } from '../../src/engine/matcher.js';
import type { ImageSource } from '../../src/engine/types.js';
import { InputError } from '../../src/util/errors.js';
import { skeletonise } from '../../src/graph/skeleton.js';
import { readImage } from '../../src/engine/local.js';
import { toImage } from '../../src/image/decode.js';
import { framePixels } from '../../src/image/hand-frame.js';
import { mapPlane, type Plane } from '../../src/image/plane.js';
import { MAP_UNIT, mapAsPlane } from '../../src/image/vein-map.js';
import { loadModel } from '../../src/engine/model-file.js';
import { drawCircle, drawFrame, drawMatch } from './drawing.js';

export interface InspectOptions {
  /** The folder for the pictures. They show a vein pattern, so they are the owner's alone. */
  readonly out: string;
  readonly model?: string;
}

export interface Inspection {
  readonly pictures: readonly string[];
  readonly images: readonly { readonly quality: number; readonly nodes: number; readonly edges: number }[];
  /** For two images. */
  readonly score?: number;
  readonly matchedNodes?: number;
}

function stagePictures(image: Plane, { hand, crop, ridges, pattern }: Stages): Record<string, Promise<Buffer>> {
  const [frame, veins, { on }] = [framePixels(crop), mapAsPlane(pattern.veins), skeletonise(pattern.veins)];
  return {
    '1-input': toImage(image).png().toBuffer(),
    '2-hand': drawCircle(image, hand),
    '3-frame': drawFrame(frame),
    '4-mask': drawFrame(ridges.weight),
    '5-veins': drawFrame(mapPlane(veins, (value) => (1 + value / MAP_UNIT) / 4)),
    '6-skeleton': drawFrame({ ...veins, data: Float32Array.from(on) }),
    '7-graph': drawFrame(frame, pattern.graph),
  };
}

export async function inspect(sources: readonly ImageSource[], { out, model }: InspectOptions): Promise<Inspection> {
  if (sources.length < 1 || sources.length > 2) throw new InputError('Give one image or two.');
  const pictures: string[] = [];
  async function write(name: string, png: Promise<Buffer>): Promise<void> {
    await mkdir(out, { recursive: true, mode: 0o700 });
    pictures.push(path.join(out, `${name}.png`));
    await writeFileAtomic(path.join(out, `${name}.png`), await png, { mode: 0o600 });
  }
  const hands: Stages[] = [];
  for (const [k, source] of sources.entries()) {
    const image = await readImage(source);
    hands.push(extractStages(image, typeof source === 'string' ? source : undefined));
    const prefix = sources.length === 1 ? '' : `${'ab'[k]}-`;
    for (const [name, png] of Object.entries(stagePictures(image, hands[k]))) await write(prefix + name, png);
  }
  const images = hands.map(({ pattern: { quality, graph } }) => ({
    quality,
    nodes: graph.x.length,
    edges: graph.edges.length / 2,
  }));
  if (hands.length === 1) return { pictures, images };

  const matcher = await Matcher.open(await loadModel(model));
  const { score, pairs } = matcher.compare(matcher.template(hands[0].pattern), matcher.template(hands[1].pattern));
  matcher.dispose();
  const [a, b] = hands.map(({ crop, pattern }) => ({ frame: framePixels(crop), graph: pattern.graph }));
  await write('match', drawMatch(a, b, pairs));
  return { pictures, images, score, matchedNodes: pairs.length };
}
