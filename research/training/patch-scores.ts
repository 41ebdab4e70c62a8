/** Node scores with no training: the correlation of plain patches. They register captures before a model exists. */
import { samplePatch, sizeOf, VEIN_PATCH } from '../../src/graph/patches.js';
import type { VeinGraph } from '../../src/graph/vein-graph.js';
import { veinPlane } from '../../src/image/vein-map.js';
import type { NodeScores } from '../../src/match/assignment.js';

/** Patches that correlate less than this go to the dummy. */
const LEAST_CORRELATION = 0.2;

const PATCH_SIZE = sizeOf(VEIN_PATCH);
const HALF = PATCH_SIZE / 2;

/** Unit patches, each as its even half and its odd half: a turn by 180° only changes the sign of the odd one. */
export function plainPatches(veins: Int8Array, graph: VeinGraph): Float32Array[] {
  const map = veinPlane(veins);
  return Array.from(graph.x, (_, node) => {
    const patch = samplePatch(map, VEIN_PATCH, graph, node);
    const length = Math.SQRT2 * Math.hypot(...patch) || 1;
    return patch.map(
      (_value, k) => (patch[k % HALF] + (k < HALF ? 1 : -1) * patch[PATCH_SIZE - 1 - (k % HALF)]) / length,
    );
  });
}

export function patchScores(a: readonly Float32Array[], b: readonly Float32Array[]): NodeScores {
  const logs = new Float32Array((a.length + 1) * (b.length + 1)).fill(Math.log(LEAST_CORRELATION) / 2);
  a.forEach((first, row) =>
    b.forEach((second, column) => {
      let even = 0;
      let odd = 0;
      for (let k = 0; k < HALF; k++) {
        even += first[k] * second[k];
        odd += first[HALF + k] * second[HALF + k];
      }
      logs[row * (b.length + 1) + column] = Math.log(Math.max(even + Math.abs(odd), LEAST_CORRELATION / 2));
    }),
  );
  return { rows: a.length, columns: b.length, logs };
}
