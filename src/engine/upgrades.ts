/** Weights of formats 1 and 2 as today's networks take them. They get no use of what is new, and give what they gave. */
import { OVERVIEW_SIZE } from '../graph/hand-axes.js';
import { MAPPER_OUTPUTS, OUTPUT } from '../image/mapper-output.js';
import { withRows, type Weights } from '../network/weights.js';
import { NODE_INPUTS } from './vein-input.js';

/** Format 3 added node inputs, the embedding's overview, and the mapper's gate on ridges. */
export const WEIGHT_FORMAT = 3;

export function upgradedNetwork({ 'stem.hidden': stem, 'aggregator.joint': joint, ...rest }: Weights): Weights {
  return {
    ...rest,
    ...(stem && { 'stem.hidden': withRows(stem, NODE_INPUTS) }),
    ...(joint && { 'aggregator.joint': withRows(joint, joint.shape[0] + OVERVIEW_SIZE) }),
  };
}

export function upgradedMapper(weights: Weights): Weights {
  const ungated = ['maps', 'maps.bias'].map((name) => {
    const values = weights[name].values.map((value, i) => (i % MAPPER_OUTPUTS === OUTPUT.ridgeGate ? 0 : value));
    return [name, { ...weights[name], values }];
  });
  return { ...weights, ...Object.fromEntries(ungated) };
}
