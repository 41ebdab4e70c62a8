/** `veingraph/graph`: node matching and the encoders, for any attributed graph. */
export { assignNodes, type AttributedGraph } from '../research/attributed/graph.js';
export { GraphModel, type GraphPair, type GraphTraining } from '../research/attributed/graph-model.js';
export type { NodePair, NodeScores } from '../src/match/assignment.js';
export { KERNEL_NAMES, type KernelName, type NetworkSpec } from '../src/network/spec.js';
