/** A model at work: patterns to templates, and templates to comparisons. */
import { InputError, messageOf } from '../util/errors.js';
import type { NodeScores } from '../match/assignment.js';
import { scoreOf } from '../match/calibration.js';
import { checkGeometry } from '../match/geometric-check.js';
import { fusePatterns, type Registered } from '../match/fusion.js';
import { rigidAgreement, unpackSketch } from '../match/sketch.js';
import { fmrOfScore } from '../match/score.js';
import { rotationOf } from '../match/warp.js';
import { describeModel, type Model } from './model-file.js';
import { Network } from '../network/network.js';
import { useWasm } from '../network/tf.js';
import { EXAMPLE_INPUT, veinInput } from './vein-input.js';
import type { VeinPattern } from '../graph/pattern.js';
import type { Comparison, ModelInfo, Template } from './types.js';

/** The dummies' scores are lowered by this logarithm, so that doubtful pairs still reach the geometric check. */
const DUMMY_HANDICAP = 4;

/** Captures said to show one hand are fused from this score, which one impostor pair in 1,000 reaches. */
const FUSION_SCORE = 30;

function handicapDummies(scores: NodeScores): NodeScores {
  const { rows, columns, logs } = scores;
  for (let row = 0; row < rows; row++) logs[row * (columns + 1) + columns] -= DUMMY_HANDICAP;
  for (let column = 0; column < columns; column++) logs[rows * (columns + 1) + column] -= DUMMY_HANDICAP;
  return scores;
}

/** The clearer capture's nodes lead the alignment. The order is total, so a score is the same either way round. */
function leads(a: Template, b: Template): boolean {
  return (a.quality - b.quality || a.embedding[0] - b.embedding[0]) >= 0;
}

export class Matcher {
  readonly info: ModelInfo;
  private readonly network: Network;

  static async open(model: Model): Promise<Matcher> {
    await useWasm();
    return new Matcher(model);
  }

  private constructor(private readonly model: Model) {
    this.info = describeModel(model);
    this.network = new Network(model.network, model.weights);
    try {
      const example = { ...this.network.encode(EXAMPLE_INPUT), graph: EXAMPLE_INPUT };
      this.network.nodeScores(example, example);
    } catch (error) {
      throw new InputError(`The model "${model.name}" does not fit its description: ${messageOf(error)}`);
    }
  }

  template(pattern: VeinPattern): Template {
    return { modelId: this.info.id, ...pattern, ...this.network.encode(veinInput(pattern.veins, pattern.graph)) };
  }

  nodeScores(a: Template, b: Template): NodeScores {
    return handicapDummies(this.network.nodeScores(a, b));
  }

  rank(probe: Template, sketches: readonly Uint8Array[]): number[] {
    this.checkOwn(probe);
    const unpacked = sketches.map((sketch) => unpackSketch(sketch, this.model.network.pair.width));
    return this.network
      .nearestNodes(
        probe.features,
        unpacked.map(({ features }) => features),
      )
      .map((nearest, k) => rigidAgreement(probe.graph, unpacked[k], nearest));
  }

  /** Registers each template to the clearest. `strays` are those that do not match it, and are left out. */
  fuse(templates: readonly Template[]): { template: Template; strays: Template[] } {
    this.checkOwn(...templates);
    const [anchor, ...others] = templates.toSorted((a, b) => (leads(a, b) ? -1 : 1));
    const [registered, strays]: [Registered[], Template[]] = [[], []];
    for (const other of others) {
      const { evidence, warp } = checkGeometry(anchor, other, this.nodeScores(anchor, other));
      if (warp && scoreOf(this.model.calibration, evidence) >= FUSION_SCORE) registered.push({ pattern: other, warp });
      else strays.push(other);
    }
    return { template: registered.length === 0 ? anchor : this.template(fusePatterns(anchor, registered)), strays };
  }

  private checkOwn(...templates: Template[]): void {
    for (const { modelId } of templates) {
      if (modelId !== this.info.id)
        throw new InputError(`A template of model ${modelId} cannot be compared by model ${this.info.id}.`);
    }
  }

  compare(probe: Template, reference: Template): Comparison {
    this.checkOwn(probe, reference);
    const forwards = leads(probe, reference);
    const [a, b] = forwards ? [probe, reference] : [reference, probe];
    const { evidence, pairs, warp } = checkGeometry(a, b, this.nodeScores(a, b));
    const score = scoreOf(this.model.calibration, evidence);
    return {
      score,
      fmr: fmrOfScore(score),
      evidence,
      pairs: forwards ? pairs : pairs.map(([row, column]) => [column, row]),
      rotation: warp === undefined ? 0 : (forwards ? 1 : -1) * rotationOf(warp),
    };
  }

  dispose(): void {
    this.network.dispose();
  }
}
