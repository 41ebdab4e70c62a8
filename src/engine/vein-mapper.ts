/** The vein mapper at work: from ridges to the learned maps and their quality. The wasm back end must be in use. */
import { MAP_SIDE } from '../image/map-grid.js';
import { MAPPER_CHANNELS, mapperInput, noiseIn } from '../image/mapper-input.js';
import {
  type Cause,
  flattenDescriptors,
  hiddenShares,
  MAPPER_OUTPUTS,
  type MapperReading,
  meanWithTurned,
  readOutputs,
} from '../image/mapper-output.js';
import { blur, enlarge } from '../image/opencv.js';
import { qualityOf } from '../image/quality.js';
import type { Ridges } from '../image/ridges.js';
import { prepareDescriptors, storedMaps } from '../image/stored-maps.js';
import { confidenceOf, type VeinMaps } from '../image/vein-map.js';
import { scoped, type Tensor, tf } from '../network/tf.js';
import { uNet } from '../network/u-net.js';
import { lookUp, toTensors } from '../network/weights.js';
import type { UNetWeights } from './part-file.js';

export interface MappedVeins extends VeinMaps {
  readonly quality: number;
  /** The share of the vein pattern that shows through noise and blur. */
  readonly clarity: number;
  readonly hidden: Readonly<Record<Cause, number>>;
}

interface Reading extends MapperReading, Pick<MappedVeins, 'hidden'> {
  readonly input: Float32Array;
  readonly outputs: Float32Array;
  readonly noise: number;
}

export interface Mapper {
  map(ridges: Ridges): MappedVeins;
  dispose(): void;
}

/** Between these shares, coverings distort the scale of the mapper's input, and enough skin is left to set it by. */
const PARTLY_COVERED = { least: 0.08, most: 0.5 };

/** A covering's edge curves the image about this far, as σ in cells. A pixel is clear of it from this blurred confidence. */
const CLEAR = { sigma: 1.5, confidence: 0.9, leastShare: 0.15 };

/** For a partly covered hand: the pixels to scale the input by in a second pass, so that ink does not dim the veins. */
function clearOfCoverings({ inner }: Ridges, { cells, hidden }: Reading): Int32Array | undefined {
  const covered = hidden.covered + hidden.sleeve;
  if (covered < PARTLY_COVERED.least || covered > PARTLY_COVERED.most) return undefined;
  const { data } = enlarge(blur(confidenceOf(cells, 1), CLEAR.sigma), MAP_SIDE, MAP_SIDE);
  const clear = inner.filter((pixel) => data[pixel] > CLEAR.confidence);
  return clear.length > CLEAR.leastShare * inner.length ? clear : undefined;
}

/** Under this quality the hand is mapped again upside down, where the network errs differently, and the two are averaged. */
const CLEAR_QUALITY = 45;

function finished({ veins, cells }: MapperReading, { weight, depth }: Ridges): VeinMaps {
  const confidence = enlarge(confidenceOf(cells, 1), MAP_SIDE, MAP_SIDE).data;
  for (let i = 0; i < veins.length; i++) veins[i] *= confidence[i];
  prepareDescriptors(cells, weight);
  flattenDescriptors(cells, depth);
  return storedMaps(veins, cells);
}

export class VeinMapper implements Mapper {
  private readonly tensors: Map<string, Tensor>;

  constructor(private readonly mapper: UNetWeights) {
    this.tensors = toTensors(mapper.weights);
  }

  private run(input: Float32Array, isTurned = false): Float32Array {
    return scoped(() => {
      const images = tf.tensor(input, [1, MAP_SIDE, MAP_SIDE, MAPPER_CHANNELS]);
      const spec = { ...this.mapper.spec, maps: MAPPER_OUTPUTS };
      return uNet(
        lookUp(this.tensors),
        spec,
        isTurned ? tf.reverse(images, [1, 2]) : images,
      ).dataSync() as Float32Array;
    });
  }

  private read(ridges: Ridges): Reading {
    const input = mapperInput(ridges);
    const outputs = this.run(input);
    const reading = readOutputs(outputs, input);
    return { ...reading, input, outputs, hidden: hiddenShares(outputs, reading), noise: noiseIn(input, ridges) };
  }

  map(ridges: Ridges): MappedVeins {
    const first = this.read(ridges);
    const clear = clearOfCoverings(ridges, first);
    const reading = clear ? this.read({ ...ridges, inner: clear }) : first;
    const { input, outputs, clarity, hidden, noise } = reading;
    const maps = finished(reading, ridges);
    const quality = qualityOf(maps, ridges, clarity, noise);
    if (quality >= CLEAR_QUALITY) return { ...maps, quality, clarity, hidden };
    const twice = readOutputs(meanWithTurned(outputs, this.run(input, true)), input);
    return { ...finished(twice, ridges), quality, clarity, hidden };
  }

  dispose(): void {
    for (const tensor of this.tensors.values()) tensor.dispose();
  }
}
