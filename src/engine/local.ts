import { qualityAdvice } from '../image/quality.js';
import { useWasm } from '../network/tf.js';
import { CAPTURE_ADVICE } from '../util/errors.js';
import { examine, reextract } from './extract.js';
import { Finder } from './finder.js';
import { Matcher } from './matcher.js';
import { describeModel, finderOf, type Model, type StoredModel } from './model-file.js';
import { readArrival, readImage } from './presentation.js';
import { decodeSample, encodeSample } from './sample.js';
import type { ImageSource, Presentation, Recogniser } from './types.js';

export interface Engine {
  readonly finder: Finder;
  readonly matcher: Matcher;
}

export async function openEngine(model: StoredModel): Promise<Engine> {
  const [weights] = await Promise.all([finderOf(model), useWasm()]);
  return { finder: new Finder(weights), matcher: new Matcher(model) };
}

const framesOf = (presentation: Presentation): ImageSource[] => [presentation].flat();

/** The engine in the calling thread. */
export async function localRecogniser(model: Model): Promise<Recogniser> {
  const engine = await openEngine(model);
  // Training in the same program may have switched the back end.
  const ready = (): Promise<Engine> => useWasm().then(() => engine);

  return {
    model: describeModel(model),
    threads: 1,
    async extract(presentation, options) {
      const frames = framesOf(presentation);
      const { template, used, clearest } = await readArrival(frames, ready, options);
      const extraction = { template, fingerprint: clearest.fingerprint, frames: { given: frames.length, used } };
      return options?.withSample ? { ...extraction, sample: await encodeSample(clearest.crop) } : extraction;
    },
    async capture(presentation, options) {
      const frames = framesOf(presentation);
      const { crop, ...clearest } = (await readArrival(frames, ready, options)).clearest;
      return { ...clearest, sample: await encodeSample(crop), frames: { given: frames.length, used: 1 } };
    },
    async guide(source, options) {
      const image = await readImage(source);
      const { hand, pattern, refusal } = examine(image, (await ready()).finder, options);
      const seen = hand
        ? { x: hand.x / image.width, y: hand.y / image.height, radius: hand.radius / image.width }
        : null;
      return refusal === undefined
        ? { reason: null, advice: qualityAdvice(pattern.quality), quality: pattern.quality, hand: seen }
        : { reason: refusal, advice: CAPTURE_ADVICE[refusal], quality: null, hand: seen };
    },
    async restore(sample) {
      const crop = await decodeSample(sample, async () => (await ready()).finder);
      return (await ready()).matcher.template(reextract(crop));
    },
    fuse: async (templates) => (await ready()).matcher.fuse(templates),
    rank: async (probe, sketches) => (await ready()).matcher.rank(probe, sketches),
    async compare(probe, references) {
      const { matcher } = await ready();
      return references.map((reference) => matcher.compare(probe, reference));
    },
    async close() {
      engine.matcher.dispose();
      engine.finder.dispose();
    },
  };
}
