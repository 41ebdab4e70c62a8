/** Nodes along the vein skeleton, in the pixels of the hand frame. */
export interface VeinGraph {
  readonly x: Float32Array;
  readonly y: Float32Array;
  /** The vein's direction at each node, from 0 to π. */
  readonly tangent: Float32Array;
  /** Pairs of node numbers, one pair after another, that the skeleton joins. */
  readonly edges: Uint8Array;
}
