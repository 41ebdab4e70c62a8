/** A picture of each stage of extraction, and of a match. */
import { mkdir } from 'node:fs/promises';
import path from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { type Examination, examine, type Stages } from '../../src/engine/extract.js';
import { checkedImage } from '../../src/engine/limits.js';
import { openEngine } from '../../src/engine/local.js';
import { loadModel } from '../../src/engine/model-file.js';
import { readImage } from '../../src/engine/presentation.js';
import type { ExtractOptions, ImageSource } from '../../src/engine/types.js';
import { skeletonise } from '../../src/graph/skeleton.js';
import { framePixels } from '../../src/image/hand-frame.js';
import { type Measures, measuresOf } from '../../src/image/measures.js';
import { mapPlane, type Plane } from '../../src/image/plane.js';
import { confidenceOf, veinPlane } from '../../src/image/vein-map.js';
import { checked } from '../../src/util/arguments.js';
import { InputError, UnusableCaptureError } from '../../src/util/errors.js';
import { drawFrame, drawMatch, drawSighting, pngOf } from './drawing.js';

export interface InspectOptions extends ExtractOptions {
  /** The folder for the pictures. They show a vein pattern, so they are the owner's alone. */
  readonly out: string;
  readonly model?: string;
}

const inspectOptions = z.strictObject({ out: z.string(), model: z.string().optional(), roi: z.boolean().optional() });

export interface Inspection {
  readonly pictures: readonly string[];
  readonly images: readonly {
    readonly quality: number;
    readonly nodes: number;
    readonly edges: number;
    readonly measures: Measures | null;
  }[];
  /** For two images. */
  readonly score?: number;
  readonly matchedNodes?: number;
}

/** As far as the image got. */
function stagePictures(image: Plane, examined: Examination): Record<string, Promise<Buffer>> {
  const { maps, crop, pattern } = examined;
  const found = { '1-input': pngOf(image), ...(maps && { '2-hand': drawSighting(image, examined) }) };
  if (!crop || !pattern) return found;
  const frame = framePixels(crop);
  const veins = veinPlane(pattern.veins);
  const { on } = skeletonise(pattern.veins);
  return {
    ...found,
    '3-frame': drawFrame(frame),
    '4-mask': drawFrame(confidenceOf(pattern.descriptors)),
    '5-veins': drawFrame(mapPlane(veins, (value) => (1 + value) / 4)),
    '6-skeleton': drawFrame({ ...veins, data: Float32Array.from(on) }),
    '7-graph': drawFrame(frame, pattern.graph),
  };
}

/** A refused image rejects with `UnusableCaptureError`, after all pictures are written. The error has `pictures` and `measures`. */
export async function inspect(sources: readonly ImageSource[], options: InspectOptions): Promise<Inspection> {
  if (!Array.isArray(sources) || sources.length < 1 || sources.length > 2)
    throw new InputError('Give one image or two.');
  const { out, model, roi } = checked('The options of inspect', inspectOptions, options);
  const planes = await Promise.all(sources.map((source) => readImage(checkedImage(source))));
  const engine = await openEngine(await loadModel(model));
  const { matcher } = engine;
  const pictures: string[] = [];
  async function write(name: string, png: Promise<Buffer>): Promise<void> {
    await mkdir(out, { recursive: true, mode: 0o700 });
    pictures.push(path.join(out, `${name}.png`));
    await writeFileAtomic(path.join(out, `${name}.png`), await png, { mode: 0o600 });
  }
  try {
    const examined = planes.map((image) => examine(image, engine, { roi }));
    for (const [k, image] of planes.entries()) {
      const prefix = sources.length === 1 ? '' : `${'ab'[k]}-`;
      for (const [name, png] of Object.entries(stagePictures(image, examined[k]))) await write(prefix + name, png);
    }
    const measures = examined.map((stages, k) => measuresOf(planes[k], stages));
    const hands = examined.map((stages, k): Stages => {
      if (stages.refusal === undefined) return stages;
      const error = new UnusableCaptureError(stages.refusal, typeof sources[k] === 'string' ? sources[k] : undefined);
      throw Object.assign(error, { pictures, measures: measures[k] });
    });
    const images = hands.map(({ pattern: { quality, graph } }, k) => ({
      quality,
      nodes: graph.x.length,
      edges: graph.edges.length / 2,
      measures: measures[k],
    }));
    if (hands.length === 1) return { pictures, images };
    const { score, pairs } = matcher.compare(matcher.template(hands[0].pattern), matcher.template(hands[1].pattern));
    const [a, b] = hands.map(({ crop, pattern }) => ({ frame: framePixels(crop), graph: pattern.graph }));
    await write('match', drawMatch(a, b, pairs));
    return { pictures, images, score, matchedNodes: pairs.length };
  } finally {
    for (const part of Object.values(engine)) part.dispose();
  }
}
