import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { assignNodes, GraphModel } from '../../app/graph.js';
import { Random } from '../../research/random.js';
import { scratchFolders } from '../support/data.js';
import { largestGap, SMALL_SPEC, upTo } from '../support/network.js';

const scratch = scratchFolders();
const spec = { ...SMALL_SPEC, stem: 24, width: 16, splines: null, pair: { ...SMALL_SPEC.pair, width: 16, modules: 2 } };
const chain = (features) => ({ features, edges: upTo(features.length - 1).map((node) => [node, node + 1]) });

/** A chain, and a noisy copy of it backwards and without its last node. */
function example(random) {
  const features = upTo(6).map(() => upTo(5).map(() => random.normal()));
  const copy = features
    .slice(0, 5)
    .reverse()
    .map((row) => row.map((value) => value + random.normal(0.05)));
  return {
    a: chain(features),
    b: chain(copy),
    pairs: upTo(5).map((node) => [node, 4 - node]),
    label: `${random.next()}`,
  };
}

describe('veingraph/graph', () => {
  it('assigns nodes, or leaves them to the dummy', () => {
    expect(
      assignNodes([
        [0.1, 0.8, 0.1],
        [0, 0.1, 0.9],
        [0.9, 0.1, 0],
      ]),
    ).toEqual([[0, 1]]);
    expect(() =>
      assignNodes([
        [1, NaN],
        [1, 1],
      ]),
    ).toThrow('finite');
  });

  it('learns to match graphs of different size, and keeps it in a file', async () => {
    const [model, random] = [await GraphModel.create(spec, 5, { backend: 'wasm' }), new Random('chains')];
    const losses = model.train({ steps: 60, learningRate: 0.01, batch: () => upTo(4).map(() => example(random)) });
    expect(losses.at(-1)).toBeLessThan(losses[0] / 2);
    const { a, b, pairs } = example(random);
    expect(model.match(a, b)).toEqual(pairs);
    const file = path.join(scratch(), 'chains.safetensors');
    await model.save(file);
    const backwards = chain(a.features.toReversed());
    expect(
      largestGap((await GraphModel.load(file, { backend: 'wasm' })).embed(backwards), model.embed(a)),
    ).toBeLessThan(1e-4);
  });

  it('refuses a mistyped argument of any call with a short InputError', async () => {
    const model = await GraphModel.create(spec, 5, { backend: 'wasm' });
    const pair = example(new Random('mistyped'));
    const calls = [
      () => assignNodes('1,2'),
      () => assignNodes([['1', '2']]),
      () => GraphModel.create(undefined, 5),
      () => GraphModel.create(spec, 5, { Seed: 2 }),
      () => GraphModel.load(Buffer.alloc(9999)),
      () => GraphModel.load('model', { backend: 'cuda' }),
      () => model.save(),
      () => model.embed(),
      () => model.match(pair.a, { features: pair.b.features }),
      () => model.embed({ ...pair.a, edges: [['length', 0]] }),
      () => model.train({ steps: 1, batch: () => [pair], rate: 0.1 }),
      () => model.train({ steps: 1, batch: () => pair }),
      () => model.train({ steps: 1, batch: () => [{ a: pair.a, b: pair.b, label: 'x', pair: pair.pairs }] }),
    ];
    for (const call of calls) {
      await expect(async () => call(), String(call)).rejects.toMatchObject({
        name: 'InputError',
        message: expect.stringMatching(/^.{10,160}$/),
      });
    }
  });

  it('says what is wrong with a graph or a network', async () => {
    const model = await GraphModel.create(spec, 2, { backend: 'wasm' });
    expect(() => model.embed(chain([[1, 2], [3]]))).toThrow('Node 1 needs 2 finite features');
    expect(() => model.embed({ features: [[1, 2]], edges: [[0, 1]] })).toThrow('The edge [0, 1]');
    await expect(GraphModel.create({ ...spec, width: 15 }, 2)).rejects.toThrow('multiple of its number of heads');
  });
});
