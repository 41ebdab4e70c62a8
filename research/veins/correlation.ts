/** The descriptors' correlation as dense alignment takes it, on the mapper's own outputs and with what its gradient needs. */
import { CELL_SIZE, DESCRIPTOR_SIZE, USUAL_CELLS } from '../../src/image/vein-map.js';
import type { DescriptorAgreement } from '../../src/match/descriptor-agreement.js';

/** Each side's descriptors are weighted by the other's confidence too. */
export function correlateCells(a: Float32Array, b: Float32Array): DescriptorAgreement & { energies: number[] } {
  let product = 0;
  let energyA = 1e-6;
  let energyB = 1e-6;
  let area = 0;
  for (let at = 0; at < a.length; at += CELL_SIZE) {
    const ofB = b[at + DESCRIPTOR_SIZE];
    if (ofB === 0) continue;
    const ofA = a[at + DESCRIPTOR_SIZE];
    for (let k = at; k < at + DESCRIPTOR_SIZE; k++) {
      const p = ofB * a[k];
      const q = ofA * b[k];
      product += p * q;
      energyA += p * p;
      energyB += q * q;
    }
    area += ofA * ofB;
  }
  return { likeness: product / Math.sqrt(energyA * energyB), area: area / USUAL_CELLS, energies: [energyA, energyB] };
}
