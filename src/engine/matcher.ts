/** A model at work: patterns to templates, and templates to comparisons. The wasm back end must be in use. */
import type { VeinPattern } from '../graph/pattern.js';
import { chooseAnchor, type Link } from '../match/anchor.js';
import type { NodeScores } from '../match/assignment.js';
import { scoreOf } from '../match/calibration.js';
import type { Aligned } from '../match/dense-alignment.js';
import { fisherZ } from '../match/descriptor-agreement.js';
import { fusePatterns } from '../match/fusion.js';
import { alignDensely, type Alignment, checkGeometry } from '../match/geometric-check.js';
import { inPlaceWarp } from '../match/placement.js';
import { type Measures, rawScore } from '../match/raw-score.js';
import { fmrOfScore } from '../match/score.js';
import { rigidAgreement, unpackSketch } from '../match/sketch.js';
import { traitsOf } from '../match/traits.js';
import { rotationOf, UNMOVED, type Warp } from '../match/warp.js';
import { Network } from '../network/network.js';
import { InputError, messageOf } from '../util/errors.js';
import { calibrated, modelId, type StoredModel } from './model-file.js';
import type { Comparison, Template } from './types.js';
import { EXAMPLE_INPUT, veinInput } from './vein-input.js';

/** The dummies' scores are lowered by this logarithm, so that doubtful pairs still reach the geometric check. */
const DUMMY_HANDICAP = 4;

/** Captures said to show one hand are fused from this score, which one impostor pair in 1,000 reaches. */
const FUSION_SCORE = 30;

/** From this agreement, as Fisher's z, the nodes proposed a clearly better warp for one training pair in 500. Impostors reach 0.35. */
const SURELY_ALIGNED = 0.8;

/** A spoiled frame's nodes bear little out. They count as a usual impostor's do. */
const LEAST_SUPPORT = 0.8;

type Traits = Template['traits'];

function handicapDummies(scores: NodeScores): NodeScores {
  const { rows, columns, logs } = scores;
  for (let row = 0; row < rows; row++) logs[row * (columns + 1) + columns] -= DUMMY_HANDICAP;
  for (let column = 0; column < columns; column++) logs[rows * (columns + 1) + column] -= DUMMY_HANDICAP;
  return scores;
}

const linkAt = ({ warp, likeness, area }: Aligned): Link => ({ warp, agreement: fisherZ(likeness, area) });

/** The clearer capture's nodes lead the alignment. The order is total, so a score is the same either way round. */
export function leads(a: Template, b: Template): boolean {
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

  template(pattern: VeinPattern): Template {
    const { veins, descriptors, coarse, graph, placement, quality, repeatedPoses = 0 } = pattern;
    return {
      ...{ veins, descriptors, coarse, graph, placement, quality, repeatedPoses },
      modelId: this.id,
      traits: traitsOf(pattern),
      ...this.network.encode(veinInput(pattern, graph)),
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

  /** The warp and the pairs run from the first template to the second. */
  align(a: Template, b: Template, guesses?: readonly Warp[]): Alignment | undefined {
    return checkGeometry(a, b, handicapDummies(this.network.nodeScores(a, b)), guesses);
  }

  compare(probe: Template, reference: Template): Comparison {
    this.checkOwn(probe, reference);
    const forwards = leads(probe, reference);
    const aligned = forwards ? this.align(probe, reference) : this.align(reference, probe);
    if (aligned === undefined) return { score: 0, fmr: 1, evidence: 0, pairs: [], rotation: 0 };
    const { score, evidence } = this.score(aligned, probe.traits, reference.traits);
    return {
      score,
      fmr: fmrOfScore(score),
      evidence,
      pairs: forwards ? aligned.pairs : aligned.pairs.map(([row, column]) => [column, row]),
      rotation: (forwards ? 1 : -1) * rotationOf(aligned.warp),
    };
  }

  /**
   * Lays one capture on another that is said to show the same hand, if they agree well enough for that to be so. Such
   * captures mostly align from where they lie, and then `templateOf` is not called.
   */
  link<Capture extends VeinPattern>(a: Capture, b: Capture, templateOf: (of: Capture) => Template): Link | undefined {
    const guesses = [UNMOVED, inPlaceWarp(a.placement, b.placement)];
    const near = alignDensely(a, b, guesses);
    if (linkAt(near).agreement >= SURELY_ALIGNED) return linkAt(near);
    const [ofA, ofB] = [a, b].map(templateOf);
    const aligned = this.align(ofA, ofB, [near.warp]);
    if (aligned === undefined) return undefined;
    const measures = { ...aligned, support: Math.max(aligned.support, LEAST_SUPPORT) };
    return this.score(measures, ofA.traits, ofB.traits).score >= FUSION_SCORE ? linkAt(aligned) : undefined;
  }

  /** Those that do not match the anchor are left out. */
  fuse(templates: readonly Template[]): Template {
    this.checkOwn(...templates);
    const { anchor, registered } = chooseAnchor(templates, (a, b) => this.link(a, b, (template) => template));
    return registered.length === 0 ? anchor : this.template(fusePatterns(anchor, registered));
  }

  dispose(): void {
    this.network.dispose();
  }

  private score(measures: Measures, a: Traits, b: Traits): Pick<Comparison, 'score' | 'evidence'> {
    const { calibration } = calibrated(this.model, this.model.name);
    const evidence = rawScore(calibration.level, measures, a, b);
    return { evidence, score: scoreOf(calibration, evidence) };
  }

  private checkOwn(...templates: Template[]): void {
    for (const { modelId: other } of templates) {
      if (other !== this.id)
        throw new InputError(`A template of model ${other} cannot be compared by model ${this.id}.`);
    }
  }
}
