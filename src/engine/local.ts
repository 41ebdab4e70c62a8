import { decodeImage } from '../image/decode.js';
import type { HandCrop } from '../image/hand-frame.js';
import type { Model } from './model-file.js';
import { fingerprintOf } from './provenance.js';
import { useWasm } from '../network/tf.js';
import { extractStages, reextract } from './extract.js';
import { Matcher } from './matcher.js';
import { decodeSample, encodeSample } from './sample.js';
import type { Extraction, ImageSource, Recogniser } from './types.js';

/** The engine in the calling thread. */
export async function localRecogniser(model: Model): Promise<Recogniser> {
  const matcher = await Matcher.open(model);
  // Training in the same program may have switched the back end.
  const ready = (): Promise<Matcher> => useWasm().then(() => matcher);

  async function read(source: ImageSource): Promise<{ extraction: Extraction; crop: HandCrop }> {
    const image = await decodeImage(source);
    const { crop, pattern } = extractStages(image, typeof source === 'string' ? source : undefined);
    return { crop, extraction: { template: (await ready()).template(pattern), fingerprint: fingerprintOf(image) } };
  }

  return {
    model: matcher.info,
    threads: 1,
    extract: async (source) => (await read(source)).extraction,
    async capture(source) {
      const { extraction, crop } = await read(source);
      return { ...extraction, sample: await encodeSample(crop) };
    },
    async restore(sample) {
      const pattern = reextract(await decodeSample(sample));
      return (await ready()).template(pattern);
    },
    async compare(probe, references) {
      await ready();
      return references.map((reference) => matcher.compare(probe, reference));
    },
    close: async () => matcher.dispose(),
  };
}
