import { createCipheriv } from 'node:crypto';

/** Standard normal numbers from AES-CTR's key stream, by the Box–Muller transform. */
function keyedNormals(key: Uint8Array, count: number): Float64Array {
  const stream = createCipheriv('aes-256-ctr', key, Buffer.alloc(16)).update(Buffer.alloc(8 * count));
  const words = new DataView(stream.buffer, stream.byteOffset, stream.length);
  const uniform = (word: number): number => (words.getUint32(4 * word, true) + 0.5) / 2 ** 32;
  const normals = new Float64Array(count);
  for (let i = 0; i < count; i++) {
    normals[i] = Math.sqrt(-2 * Math.log(uniform(2 * i))) * Math.cos(2 * Math.PI * uniform(2 * i + 1));
  }
  return normals;
}

export function dot(a: Float32Array | Float64Array, b: Float32Array | Float64Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum;
}

/** The normal of the mirror that takes the first axis to the direction of `target`; zero if it is there already. */
function mirrorTowards(target: Float64Array): Float64Array {
  const normal = target.slice();
  normal[0] -= Math.sqrt(dot(target, target));
  const length = Math.sqrt(dot(normal, normal));
  for (let i = 0; i < normal.length; i++) normal[i] = length > 1e-12 ? normal[i] / length : 0;
  return normal;
}

/**
 * An orthogonal transform drawn uniformly, by a key, from all that there are. It keeps distances and nothing else.
 * It is a product of Householder reflections in the last 1, 2, … n coordinates, which spares factorising a matrix
 * at every start.
 */
export function keyedRotation(key: Uint8Array, dimensions: number): (vector: Float32Array) => Float32Array {
  const normals = keyedNormals(key, (dimensions * (dimensions + 1)) / 2);
  const mirrors = Array.from({ length: dimensions }, (_, k) =>
    mirrorTowards(normals.subarray((k * (k + 1)) / 2, ((k + 1) * (k + 2)) / 2)),
  );
  return (vector) => {
    const turned = Float64Array.from(vector);
    for (const mirror of mirrors) {
      const first = dimensions - mirror.length;
      let along = 0;
      for (let i = 0; i < mirror.length; i++) along += mirror[i] * turned[first + i];
      for (let i = 0; i < mirror.length; i++) turned[first + i] -= 2 * along * mirror[i];
    }
    return Float32Array.from(turned);
  };
}
