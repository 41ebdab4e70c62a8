/** A model at work: patterns to templates, and templates to comparisons. The wasm back end must be in use. */
import type { VeinPattern } from '../graph/pattern.js';
import { chooseAnchor, type Link } from '../match/anchor.js';
import type { NodeScores } from '../match/assignment.js';
import { scoreOf } from '../match/calibration.js';
import { fisherZ } from '../match/descriptor-agreement.js';
import { fusePatterns } from '../match/fusion.js';
import { type Alignment, checkGeometry } from '../match/geometric-check.js';
import { rawScore } from '../match/raw-score.js';
import { fmrOfScore } from '../match/score.js';
import { type Placed, sensorWarp } from '../match/placement.js';
import { rigidAgreement, unpackSketch } from '../match/sketch.js';
import { traitsOf } from '../match/traits.js';
import { inverseOf, rotationOf } from '../match/warp.js';
import { Network } from '../network/network.js';
import { InputError, messageOf } from '../util/errors.js';
import { calibrated, modelId, type StoredModel } from './model-file.js';
import type { Comparison, Template } from './types.js';
import { EXAMPLE_INPUT, veinInput } from './vein-input.js';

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
  private readonly id: string;
  private readonly network: Network;

  constructor(private readonly model: StoredModel) {
    this.id = modelId(model);
    this.network = new Network(model.network, model.weights);
    try {
      const example = { ...this.network.encode(EXAMPLE_INPUT), graph: EXAMPLE_INPUT };
      this.network.nodeScores(example, example);
    } catch (error) {
      throw new InputError(`The model "${model.name}" does not fit its description: ${messageOf(error)}`);
    }
  }

  template(pattern: VeinPattern & Partial<Placed>): Template {
    const {
      veins,
      descriptors,
      chance,
      graph,
      placement,
      quality,
      hadBands = false,
      toSensor = [sensorWarp(placement)],
    } = pattern;
    return {
      ...{ veins, descriptors, chance, graph, placement, quality, hadBands, toSensor },
      modelId: this.id,
      traits: traitsOf(pattern),
      ...this.network.encode(veinInput(pattern.veins, pattern.graph)),
    };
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

  /** The warp and the pairs run from the leading template to the other. */
  align(first: Template, second: Template): Alignment | undefined {
    this.checkOwn(first, second);
    const [a, b] = leads(first, second) ? [first, second] : [second, first];
    return checkGeometry(a, b, handicapDummies(this.network.nodeScores(a, b)));
  }

  compare(probe: Template, reference: Template): Comparison {
    const aligned = this.align(probe, reference);
    if (aligned === undefined) return { score: 0, fmr: 1, evidence: 0, pairs: [], rotation: 0 };
    const [{ score, evidence }, forwards] = [this.score(aligned, probe, reference), leads(probe, reference)];
    return {
      score,
      fmr: fmrOfScore(score),
      evidence,
      pairs: forwards ? aligned.pairs : aligned.pairs.map(([row, column]) => [column, row]),
      rotation: (forwards ? 1 : -1) * rotationOf(aligned.warp),
    };
  }

  /** Lays one capture on another that is said to show the same hand, if they match well enough for that to be so. */
  link(a: Template, b: Template): Link | undefined {
    const aligned = this.align(a, b);
    if (aligned === undefined || this.score(aligned, a, b).score < FUSION_SCORE) return undefined;
    const { warp, likeness, area } = aligned;
    return { warp: leads(a, b) ? warp : inverseOf(warp), agreement: fisherZ(likeness, area) };
  }

  /** Those that do not match the anchor are left out. */
  fuse(templates: readonly Template[]): Template {
    this.checkOwn(...templates);
    const { anchor, registered } = chooseAnchor(templates, (a, b) => this.link(a, b));
    return registered.length === 0 ? anchor : this.template(fusePatterns(anchor, registered));
  }

  dispose(): void {
    this.network.dispose();
  }

  private score(aligned: Alignment, a: Template, b: Template): Pick<Comparison, 'score' | 'evidence'> {
    const { calibration } = calibrated(this.model, this.model.name);
    const evidence = rawScore(calibration.constants, aligned, a.traits, b.traits);
    return { evidence, score: scoreOf(calibration, evidence) };
  }

  private checkOwn(...templates: Template[]): void {
    for (const { modelId: other } of templates) {
      if (other !== this.id)
        throw new InputError(`A template of model ${other} cannot be compared by model ${this.id}.`);
    }
  }
}
