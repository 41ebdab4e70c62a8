/** The vein mapper at work: from ridges to the learned maps and their quality. The wasm back end must be in use. */
import { MAP_SIDE } from '../image/map-grid.js';
import { MAPPER_CHANNELS, mapperInput } from '../image/mapper-input.js';
import { type Cause, flattenDescriptors, hiddenShares, MAPPER_OUTPUTS, qualityTraits, readOutputs } from '../image/mapper-output.js';
import { enlarge } from '../image/opencv.js';
import { qualityOf } from '../image/quality.js';
import type { Ridges } from '../image/ridges.js';
import { confidenceOf, storedMaps, type VeinMaps } from '../image/vein-map.js';
import { scoped, type Tensor, tf } from '../network/tf.js';
import { uNet } from '../network/u-net.js';
import { lookUp, toTensors } from '../network/weights.js';
import type { UNetWeights } from './part-file.js';

/** The name of the weight that holds the slopes of `qualityTraits`. */
export const QUALITY_SLOPES = 'quality';

export interface MappedVeins extends VeinMaps {
  readonly quality: number;
  /** The share of the vein pattern that shows through noise and blur. */
  readonly clarity: number;
  readonly hidden: Readonly<Record<Cause, number>>;
}

export interface Mapper {
  map(ridges: Ridges): MappedVeins;
  dispose(): void;
}

export class VeinMapper implements Mapper {
  private readonly tensors: Map<string, Tensor>;

  constructor(private readonly mapper: UNetWeights) {
    this.tensors = toTensors(mapper.weights);
  }

  map(ridges: Ridges): MappedVeins {
    const [input, spec] = [mapperInput(ridges), { ...this.mapper.spec, maps: MAPPER_OUTPUTS }];
    const outputs = scoped(() => {
      const images = tf.tensor(input, [1, MAP_SIDE, MAP_SIDE, MAPPER_CHANNELS]);
      return uNet(lookUp(this.tensors), spec, images).dataSync() as Float32Array;
    });
    const reading = readOutputs(outputs, input);
    const { veins, cells, chance, clarity } = reading;
    const confidence = enlarge(confidenceOf(cells, 1), MAP_SIDE, MAP_SIDE).data;
    for (let i = 0; i < veins.length; i++) veins[i] *= confidence[i];
    flattenDescriptors(cells);
    const slopes = this.mapper.weights[QUALITY_SLOPES].values;
    const expected = qualityTraits(reading).reduce((sum, trait, k) => sum + slopes[k] * trait, 0);
    return {
      ...storedMaps(veins, cells, chance),
      quality: qualityOf(Math.exp(expected)),
      clarity,
      hidden: hiddenShares(outputs, reading),
    };
  }

  dispose(): void {
    for (const tensor of this.tensors.values()) tensor.dispose();
  }
}
