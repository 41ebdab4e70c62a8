import { measuresOf } from '../image/measures.js';
import { qualityAdvice } from '../image/quality.js';
import { mainObstacle, NOTICEABLY_HIDDEN } from '../image/refusals.js';
import { useWasm } from '../network/tf.js';
import { CAPTURE_ADVICE } from '../util/errors.js';
import { examine, type Extractor, reextract } from './extract.js';
import { Finder } from './finder.js';
import { Matcher } from './matcher.js';
import { describeModel, type Model, partOf, type StoredModel } from './model-file.js';
import { readImage, readPresentation } from './presentation.js';
import { decodeSample, encodeSample } from './sample.js';
import type { ImageSource, Presentation, Recogniser } from './types.js';
import { type Mapper, VeinMapper } from './vein-mapper.js';

export interface Engine extends Extractor {
  readonly matcher: Matcher;
}

/** `mapper` takes the place of the model's. */
export async function openEngine(model: StoredModel, mapper?: Mapper): Promise<Engine> {
  const [finder] = await Promise.all([partOf(model, 'finder'), useWasm()]);
  mapper ??= new VeinMapper(await partOf(model, 'mapper'));
  return { finder: new Finder(finder), mapper, matcher: new Matcher(model) };
}

const framesOf = (presentation: Presentation): ImageSource[] => [presentation].flat();

/** The engine in the calling thread. */
export async function localRecogniser(model: Model): Promise<Recogniser> {
  const engine = await openEngine(model);
  // Training in the same program may have switched the back end.
  const ready = (): Promise<Engine> => useWasm().then(() => engine);

  return {
    model: describeModel(model),
    scale: { knots: model.calibration.knots },
    threads: 1,
    async extract(presentation, options) {
      const frames = framesOf(presentation);
      const { template, used, anchor } = await readPresentation(frames, ready, options);
      const extraction = {
        template: template(),
        fingerprint: anchor.fingerprint,
        frames: { given: frames.length, used },
      };
      return options?.withSample ? { ...extraction, sample: await encodeSample(anchor.crop) } : extraction;
    },
    async capture(presentation, options) {
      const frames = framesOf(presentation);
      const { template, crop, fingerprint } = (await readPresentation(frames, ready, options)).anchor;
      return {
        template: template(),
        fingerprint,
        sample: await encodeSample(crop),
        frames: { given: frames.length, used: 1 },
      };
    },
    async guide(source, options) {
      const image = await readImage(source);
      const examined = examine(image, await ready(), options);
      const { hand, mapped, refusal } = examined;
      const seen = {
        hand: hand ? { x: hand.x / image.width, y: hand.y / image.height, radius: hand.radius / image.width } : null,
        measures: measuresOf(image, examined),
      };
      if (refusal !== undefined) return { reason: refusal, advice: CAPTURE_ADVICE[refusal], quality: null, ...seen };
      const obstacle = mainObstacle(mapped, NOTICEABLY_HIDDEN);
      const advice = obstacle ? CAPTURE_ADVICE[obstacle] : qualityAdvice(mapped.quality);
      return { reason: null, advice, quality: mapped.quality, ...seen };
    },
    async restore(sample) {
      const crop = await decodeSample(sample, async () => (await ready()).finder);
      return (await ready()).matcher.template(reextract(crop, engine.mapper));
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
      engine.mapper.dispose();
    },
  };
}
