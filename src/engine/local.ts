import { decodeImage } from '../image/decode.js';
import type { HandCrop } from '../image/hand-frame.js';
import { largest, mapPlane, type Plane } from '../image/plane.js';
import { qualityAdvice } from '../image/quality.js';
import { useWasm } from '../network/tf.js';
import { UnusableCaptureError } from '../util/errors.js';
import { extractStages, reextract } from './extract.js';
import { Matcher } from './matcher.js';
import type { Model } from './model-file.js';
import { fingerprintOf } from './provenance.js';
import { decodeSample, encodeSample } from './sample.js';
import type { Extraction, ImageSource, Presentation, Presented, Recogniser } from './types.js';

export async function readImage(source: ImageSource): Promise<Plane> {
  if (typeof source === 'string' || source instanceof Uint8Array) return decodeImage(source);
  const white = Math.max(255, largest(source.data));
  return mapPlane(source, (level) => level / white);
}

/** The engine in the calling thread. */
export async function localRecogniser(model: Model): Promise<Recogniser> {
  const matcher = await Matcher.open(model);
  // Training in the same program may have switched the back end.
  const ready = (): Promise<Matcher> => useWasm().then(() => matcher);

  async function read(
    presentation: Presentation,
  ): Promise<{ clearest: Extraction & Presented; fused: Extraction & Presented; crop: HandCrop }> {
    const sources = [presentation].flat() as ImageSource[];
    const frames = [];
    let refusal: unknown;
    for (const source of sources) {
      const image = await readImage(source);
      try {
        const { crop, pattern } = extractStages(image, typeof source === 'string' ? source : undefined);
        frames.push({ crop, template: (await ready()).template(pattern), fingerprint: fingerprintOf(image) });
      } catch (error) {
        if (!(error instanceof UnusableCaptureError)) throw error;
        refusal = error;
      }
    }
    if (frames.length === 0) throw refusal;
    const [{ crop, ...best }] = frames.sort((a, b) => b.template.quality - a.template.quality);
    const { template, strays } = matcher.fuse(frames.map((frame) => frame.template));
    if (strays.length > 0) throw new UnusableCaptureError('different-hands');
    const given = sources.length;
    const clearest = { ...best, frames: { given, used: 1 } };
    return { crop, clearest, fused: { ...best, template, frames: { given, used: frames.length } } };
  }

  return {
    model: matcher.info,
    threads: 1,
    extract: async (presentation) => (await read(presentation)).fused,
    async capture(presentation) {
      const { clearest, crop } = await read(presentation);
      return { ...clearest, sample: await encodeSample(crop) };
    },
    async guide(source) {
      const image = await readImage(source);
      try {
        const { hand, pattern } = extractStages(image);
        const inShares = { x: hand.x / image.width, y: hand.y / image.height, radius: hand.radius / image.width };
        return { reason: null, advice: qualityAdvice(pattern.quality), quality: pattern.quality, hand: inShares };
      } catch (error) {
        if (!(error instanceof UnusableCaptureError)) throw error;
        return { reason: error.reason, advice: error.advice, quality: null, hand: null };
      }
    },
    async restore(sample) {
      const pattern = reextract(await decodeSample(sample));
      return (await ready()).template(pattern);
    },
    fuse: async (templates) => (await ready()).fuse(templates).template,
    rank: async (probe, sketches) => (await ready()).rank(probe, sketches),
    async compare(probe, references) {
      await ready();
      return references.map((reference) => matcher.compare(probe, reference));
    },
    close: async () => matcher.dispose(),
  };
}
