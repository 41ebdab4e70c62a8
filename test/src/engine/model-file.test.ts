import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { syntheticPng } from '../../../research/synthetic/capture.js';
import { loadPart, PARTS } from '../../../src/engine/part-file.js';
import { describeModel, loadModel, loadStoredModel } from '../../../src/engine/model-file.js';
import { saveModel, writeWeightFile } from '../../../research/training/saving.js';
import { openRecogniser } from '../../../src/engine/open.js';
import { MAPPER_OUTPUTS, OUTPUT } from '../../../src/image/mapper-output.js';
import { digestOf, parseWeightFile } from '../../../src/network/weight-file.js';
import { packagePath } from '../../../src/util/package.js';
import { scratchFolders } from '../../support/data.js';

const scratch = scratchFolders();
const newFile = () => path.join(scratch(), 'model');
const shipped = readFileSync(packagePath('models/gcan.safetensors'));

/** Covers every name, shape and value, where `toEqual` takes seconds. */
const digest = ({ weights }) => digestOf('', weights);

function fromRelease([commit, name]) {
  try {
    return execFileSync('git', ['show', `${commit}:models/${name}.safetensors`], { maxBuffer: 2 ** 24, stdio: 'pipe' });
  } catch {
    return undefined;
  }
}

async function withCalibration(bytes, change) {
  const [file, { description, weights }] = [newFile(), parseWeightFile(bytes)];
  await writeWeightFile(file, { ...description, calibration: { ...description.calibration, ...change } }, weights);
  return file;
}

describe('model files', () => {
  it.each([
    ['cut short', shipped.subarray(0, shipped.length - 8)],
    ['checksum', Buffer.concat([shipped.subarray(0, shipped.length - 4), Buffer.from('oops')])],
    ['another kind', Buffer.from('path,subject\nhand.png,s001\n')],
  ])('are refused with the cause: %s', async (cause, content) => {
    const file = newFile();
    writeFileSync(file, content);
    await expect(loadModel(file)).rejects.toThrow(new RegExp(`${file}: cannot read the model: .*${cause}`));
  });

  it('are refused if newer, unknown, or at odds with their weights', async () => {
    const [file, model] = [newFile(), await loadModel()];
    await writeWeightFile(file, { format: 4 }, {});
    await expect(loadModel(file)).rejects.toThrow('needs a newer veingraph');
    await expect(loadModel('gacn')).rejects.toThrow('one of: gcan');
    await saveModel(file, { ...model, network: { ...model.network, stem: 3 } });
    await expect(openRecogniser({ model: file })).rejects.toThrow('does not fit its description');
  });

  it.each([undefined, 1, 2, 3, 4, 5, 6, 7, 9])(
    'decide nothing with a calibration for scoring version %s',
    async (scoring) => {
      const file = await withCalibration(shipped, { scoring });
      await expect(openRecogniser({ model: file })).rejects.toThrow('veingraph calibrate');
      expect(digest(await loadStoredModel(file))).toBe(digest(await loadModel()));
    },
  );

  it.each(PARTS)('keep a %s of their own, which gives them another id', async (name) => {
    const [file, model, part] = [newFile(), await loadModel(), await loadPart(name)];
    await saveModel(file, { ...model, [name]: part });
    const loaded = await loadModel(file);
    expect(loaded[name].spec).toEqual(part.spec);
    expect([loaded[name], loaded].map(digest)).toEqual([part, model].map(digest));
    expect(describeModel(loaded).id).not.toBe(describeModel(model).id);
  });
});

it.skipIf(!fromRelease(['52ce834', 'mapper']))(
  'a released mapper, alone or in a model, leaves its ridges ungated',
  async () => {
    const [partFile, modelFile] = [newFile(), newFile()];
    writeFileSync(partFile, fromRelease(['52ce834', 'mapper']));
    const part = parseWeightFile(readFileSync(partFile));
    const model = parseWeightFile(fromRelease(['52ce834', 'gcan']));
    const own = Object.entries(part.weights).map(([name, weight]) => [`mapper.${name}`, weight]);
    const description = { ...model.description, mapper: part.description.mapper };
    await writeWeightFile(modelFile, description, { ...model.weights, ...Object.fromEntries(own) });
    for (const { weights } of [await loadPart('mapper', partFile), (await loadStoredModel(modelFile)).mapper]) {
      for (const [name, { values }] of Object.entries(part.weights)) {
        const isGate = (i) => name.startsWith('maps') && i % MAPPER_OUTPUTS === OUTPUT.ridgeGate;
        expect(weights[name].values).toEqual(values.map((value, i) => (isGate(i) ? 0 : value)));
      }
    }
  },
);

const RELEASED = ['2feba05', '0b3fc90', '52ce834'].flatMap((commit) => ['gcan', 'kgcn'].map((name) => [commit, name]));

describe.skipIf(!fromRelease(RELEASED[0])).each(RELEASED)(
  'the file that %s released as %s, from git',
  (...released) => {
    it('still tells a hand from an impostor', async () => {
      const file = newFile();
      writeFileSync(file, fromRelease(released));
      const engine = await openRecogniser({ model: file });
      const read = async (hand, capture) => (await engine.extract(await syntheticPng(hand, capture))).template;
      const [genuine, impostor] = await engine.compare(await read(4, 0), [await read(4, 1), await read(6, 0)]);
      expect(genuine.score).toBeGreaterThan(50);
      expect(impostor.score).toBeLessThan(30);
      await engine.close();
    });

    it("asks for a new calibration in place of a site's own", async () => {
      const file = await withCalibration(fromRelease(released), { knots: [[0, 0], [1, 40]] }); // prettier-ignore
      await expect(loadModel(file)).rejects.toThrow('veingraph calibrate');
    });
  },
);
