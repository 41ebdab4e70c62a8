import { loadModel } from '../../src/engine/model-file.js';
import { saveModel } from '../../research/training/saving.js';
import { Random } from '../../research/random.js';

/** Writes a working model with an id of its own: the default one with its embedding's axes flipped at random. */
export async function derivedModel(file, seed = 1) {
  const model = await loadModel();
  const random = new Random('derived', seed);
  const signs = Array.from({ length: model.network.embedding }, () => (random.chance(0.5) ? 1 : -1));
  for (const name of ['aggregator.joint', 'aggregator.joint.bias']) {
    const { values } = model.weights[name];
    values.set(values.map((value, i) => value * signs[i % signs.length]));
  }
  await saveModel(file, { ...model, name: `derived-${seed}` });
  return file;
}
