import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { digestOf, parseWeightFile } from '../../../src/network/weight-file.js';
import { halved, writeWeightFile } from '../../../research/training/saving.js';
import { pack, unpack } from '../../../src/util/container.js';
import { scratchFolders } from '../../support/data.js';

const scratch = scratchFolders();
const description = { name: 'tiny', network: { width: 2, layers: [{ type: 'attention', heads: 1 }] } };
const weights = {
  stem: { shape: [2], values: Float32Array.of(1.1, 2) },
  head: { shape: [1], values: Float32Array.of(3.1) },
};

const reversed = (value) =>
  JSON.parse(JSON.stringify(value), (_key, part) =>
    part?.constructor === Object ? Object.fromEntries(Object.entries(part).reverse()) : part,
  );

async function written() {
  const file = path.join(scratch(), 'model.safetensors');
  await writeWeightFile(file, description, weights);
  return unpack(readFileSync(file));
}

describe('weight files', () => {
  it('load with every key and the data in another order', async () => {
    const header = reversed((await written()).header);
    header.__metadata__.veingraph = JSON.stringify(reversed(description), null, 1);
    [header.head.data_offsets, header.stem.data_offsets] = [
      [0, 4],
      [4, 12],
    ];
    const found = parseWeightFile(pack(header, weights.head.values, weights.stem.values));
    expect(found).toEqual({ description, weights });
    expect(digestOf('', found.weights)).toBe(digestOf('', weights));
  });

  it("load with release 0.1.0's checksum, whatever the order of the header", async () => {
    const { header, body } = await written();
    const hash = createHash('sha256').update(header.__metadata__.veingraph);
    hash.update('stem:2;').update(weights.stem.values).update('head:1;').update(weights.head.values);
    header.__metadata__.sha256 = hash.digest('hex');
    expect(parseWeightFile(pack(reversed(header), body))).toEqual({ description, weights });
  });

  it('keep halved weights in half the room, exactly', async () => {
    const [file, values] = [path.join(scratch(), 'halved'), halved(weights.stem.values)];
    await writeWeightFile(file, description, { stem: { shape: [2], values } });
    expect(values[0]).toBeCloseTo(1.1, 2);
    expect(unpack(readFileSync(file)).body).toHaveLength(4);
    expect(parseWeightFile(readFileSync(file)).weights.stem.values).toEqual(values);
  });

  it('are damaged if a weight or the description changes', async () => {
    const { header, body } = await written();
    expect(() => parseWeightFile(pack(header, Float32Array.of(1, 2, 4)))).toThrow('damaged');
    header.__metadata__.veingraph = JSON.stringify({ ...description, name: 'other' });
    expect(() => parseWeightFile(pack(header, body))).toThrow('damaged');
  });
});
