// Pictures of a system's failures, as veingraph sees those images. They are biometric data.
import { readdir, rm } from 'node:fs/promises';
import path from 'node:path';
import sharp from 'sharp';
import { type Examination, examine } from '../../src/engine/extract.js';
import { type Engine, openEngine } from '../../src/engine/local.js';
import { loadModel } from '../../src/engine/model-file.js';
import type { ExtractOptions, Template } from '../../src/engine/types.js';
import { decodeImage } from '../../src/image/decode.js';
import { framePixels } from '../../src/image/hand-frame.js';
import { HAND_FRAME as SIDE, toMap } from '../../src/image/map-grid.js';
import { veinPlane } from '../../src/image/vein-map.js';
import { clamp, drawPlane, type Plane, sampleAt } from '../../src/image/plane.js';
import { applyWarp, inverseOf, type Warp } from '../../src/match/warp.js';
import { InputError } from '../../src/util/errors.js';
import type { NamedPair } from '../evaluation/failures/worst-pairs.js';
import type { SystemMetrics } from '../evaluation/metrics.js';
import { brightened, drawSighting, pngOf } from '../inspect/drawing.js';
import { listedFailures, type Pictures } from './errors.js';
import { numbered } from './format.js';

const FOLDER = 'failures';
const PICTURE_FILE = /^(label|genuine|impostor|refused)(-\d+)?-no\d+\.png$/;

/** A vein map is white from this many deviations. */
const WHITE_VEIN = 2;

/** The files of an image, a burst or a fused reference. Two manifests may use one key for two files, hence the side. */
export type FilesOf = (image: { key: string; id?: string }, side: 'probe' | 'reference') => readonly string[];

export interface PictureOptions extends ExtractOptions {
  readonly filesOf: FilesOf;
  /** Each system's model, where it is not the default. */
  readonly models?: readonly (string | undefined)[];
}

interface Shown {
  /** The crop and the vein map; before them, if there is no usable hand, the image with what the finder saw. */
  readonly panels: readonly Buffer[];
  readonly template?: Template;
}

function veinsIn(veins: Int8Array, warp?: Warp): Plane {
  const map = veinPlane(veins);
  return drawPlane(SIDE, SIDE, (column, row) => {
    const [x, y] = warp ? applyWarp(warp, column, row) : [column, row];
    return clamp(sampleAt(map, toMap(x), toMap(y)) / WHITE_VEIN, 0, 1);
  });
}

async function panelsOf({ crop }: Examination, veins?: Int8Array): Promise<Buffer[]> {
  if (!crop || !veins) return [];
  return [await pngOf(brightened(framePixels(crop))), await pngOf(veinsIn(veins))];
}

function skipUnreadable(error: unknown): [] {
  if (error instanceof InputError) return [];
  throw error;
}

async function show(files: readonly string[], engine: Engine, options: ExtractOptions): Promise<Shown> {
  const images = (await Promise.all(files.map((file) => decodeImage(file).catch(skipUnreadable)))).flat();
  if (images.length === 0) return { panels: [] };
  const examined = images.map((image) => examine(image, engine, options));
  const usable = examined.filter((stages) => stages.refusal === undefined);
  if (usable.length === 0) {
    const [first] = examined;
    return { panels: [await drawSighting(images[0], first), ...(await panelsOf(first, first.pattern?.veins))] };
  }
  const template = engine.matcher.fuse(usable.map(({ pattern }) => engine.matcher.template(pattern)));
  const anchor = usable.find(({ pattern }) => pattern.placement === template.placement) ?? usable[0];
  return { panels: await panelsOf(anchor, template.veins), template };
}

/** The probe's veins in orange and the reference's in blue, under the matcher's warp. Where they agree it is white. */
async function overlay({ matcher }: Engine, probe?: Template, reference?: Template): Promise<Buffer[]> {
  if (!probe || !reference) return [];
  const probeLeads = probe.quality >= reference.quality;
  const [first, second] = probeLeads ? [probe, reference] : [reference, probe];
  const found = matcher.align(first, second)?.warp;
  const orange = veinsIn(probe.veins).data;
  const blue = veinsIn(reference.veins, probeLeads ? found : found && inverseOf(found)).data;
  const pixels = Uint8Array.from(
    [...orange].flatMap((own, i) => [own, (own + blue[i]) / 2, blue[i]]),
    (level) => 255 * level,
  );
  const raw = { width: SIDE, height: SIDE, channels: 3 } as const;
  return [await sharp(pixels, { raw }).png().toBuffer()];
}

async function inOneRow(panels: readonly Buffer[]): Promise<Buffer> {
  const squares = panels.map((panel) => sharp(panel).resize(SIDE, SIDE, { fit: 'contain' }).toBuffer());
  return sharp({ create: { width: SIDE * panels.length, height: SIDE, channels: 3, background: 'black' } })
    .composite((await Promise.all(squares)).map((input, k) => ({ input, left: SIDE * k, top: 0 })))
    .png()
    .toBuffer();
}

/** One picture for each pair and each refused image that the page lists. Systems count from 0. */
export async function drawFailures(metrics: SystemMetrics, system: number, options: PictureOptions): Promise<Pictures> {
  const { filesOf, models, roi } = options;
  const engine = await openEngine(await loadModel(models?.[system]));
  const ofPair = async (pair: NamedPair): Promise<Buffer[]> => {
    const probe = await show(filesOf(pair.probe, 'probe'), engine, { roi });
    const reference = await show(filesOf(pair.reference, 'reference'), engine, { roi });
    return [...probe.panels, ...reference.panels, ...(await overlay(engine, probe.template, reference.template))];
  };
  const pictures: Pictures = new Map();
  try {
    for (const [kind, failures] of Object.entries(listedFailures(metrics))) {
      for (const [k, failure] of failures.entries()) {
        const panels =
          'key' in failure ? (await show(filesOf(failure, 'probe'), engine, { roi })).panels : await ofPair(failure);
        if (panels.length === 0) continue;
        const whole = await inOneRow(panels);
        const file = `${FOLDER}/${numbered(kind, system)}-no${k + 1}.png`;
        pictures.set(failure, { file, png: whole, jpeg: await sharp(whole).jpeg().toBuffer() });
      }
    }
    return pictures;
  } finally {
    for (const part of Object.values(engine)) part.dispose();
  }
}

/** An earlier report's pictures would pass for this one's. */
export async function removePictures(out: string): Promise<void> {
  const names = await readdir(path.join(out, FOLDER)).catch(() => []);
  for (const name of names) if (PICTURE_FILE.test(name)) await rm(path.join(out, FOLDER, name));
}
