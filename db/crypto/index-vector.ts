/** From an embedding to the vector that the index holds. */
import type { Template } from '../../src/engine/types.js';
import type { Keyring } from './keyring.js';
import { dot } from './rotation.js';

/**
 * An embedding's numbers come in the order of how well they tell hands apart, and the index takes the first so many.
 * Half of 512 halve the time of a search and the index's size. With a quarter, poor captures drop off the list.
 */
const MAX_INDEXED_DIMENSIONS = 256;

/** For a new index. An existing one keeps the `dimensions` of its gallery's state. */
export function indexedDimensions(embeddingSize: number): number {
  return Math.min(embeddingSize, MAX_INDEXED_DIMENSIONS);
}

/** The numbers that the index compares, brought to unit length again. */
export function indexedPart(embedding: Float32Array, dimensions = indexedDimensions(embedding.length)): Float32Array {
  const leading = embedding.subarray(0, dimensions);
  const length = Math.sqrt(dot(leading, leading)) || 1;
  return leading.map((value) => value / length);
}

export function indexVector(
  keys: Keyring,
  { modelId, embedding }: Pick<Template, 'modelId' | 'embedding'>,
  dimensions: number,
): Float32Array {
  return keys.rotate(modelId, indexedPart(embedding, dimensions));
}
