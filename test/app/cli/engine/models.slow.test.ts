import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import sharp from 'sharp';
import { beforeAll, describe, expect, it } from 'vitest';
import { loadPart } from '../../../../src/engine/part-file.js';
import { describeModel, loadModel, saveModel } from '../../../../src/engine/model-file.js';
import { scoreOf } from '../../../../src/match/calibration.js';
import { loadRecipe } from '../../../../research/training/recipe.js';
import { CLI, veingraph } from '../../../support/cli.js';
import { scratchFolders } from '../../../support/data.js';

const cwd = scratchFolders()();
const run = (...args) => veingraph(args, { cwd });
const training = (out, ...more) => [
  'train',
  'hands/all.csv',
  '--recipe',
  'tiny.json',
  '--backend',
  'wasm',
  '--out',
  out,
  '--json',
  ...more,
];

const modelNamed = (name) => loadModel(path.join(cwd, `${name}.safetensors`));

function expectNoLooser({ calibration: before }, { calibration: after }) {
  expect(after.constants).toEqual(before.constants);
  for (const [raw, score] of before.knots) expect(scoreOf(after, raw)).toBeLessThanOrEqual(score + 1e-9);
}

let trained;

beforeAll(async () => {
  const shipped = await loadRecipe('gcan');
  const tiny = {
    name: 'tiny',
    network: {
      ...shipped.network,
      stem: 32,
      width: 16,
      aggregator: { hidden: 32, mean: 8, centres: 4 },
      embedding: 16,
      pair: { ...shipped.network.pair, width: 16 },
    },
    data: { ...shipped.data, heldOut: 0.6, degradedCopies: 0, syntheticHands: 1 },
    training: {
      ...shipped.training,
      steps: 30,
      learningRate: 0.01,
      hands: 4,
      genuinePairs: 2,
      impostorPairs: 1,
      checkpointEvery: 10,
    },
    calibration: { pairs: 400, syntheticHands: 0 },
  };
  writeFileSync(path.join(cwd, 'tiny.json'), `\ufeff${JSON.stringify(tiny)}`);
  const gentle = {
    ...tiny,
    network: undefined,
    training: { ...tiny.training, steps: 2, learningRate: 1e-3, frozen: ['stem'] },
  };
  writeFileSync(path.join(cwd, 'gentle.json'), JSON.stringify(gentle));
  await run('synth', '--out', 'hands', '--hands', '16', '--captures', '2');
  trained = await run(...training('whole.safetensors'));
});

describe('train', () => {
  it('names its back end, learns, and writes a model that matches', async () => {
    expect(trained.stderr).toContain('Back end: wasm');
    const figures = [...trained.stderr.matchAll(/Step \d+: loss ([\d.]+); held out: embedding EER/g)].map((found) =>
      Number(found[1]),
    );
    expect(figures).toHaveLength(3);
    expect(figures[2]).toBeLessThan(figures[0]);
    expect(existsSync(path.join(cwd, 'whole.safetensors.training'))).toBe(false);
    const score = async (other) =>
      (
        await run(
          'compare',
          'hands/images/s001-right-1.png',
          `hands/images/${other}.png`,
          '--model',
          'whole.safetensors',
          '--json',
        )
      ).json().score;
    expect(await score('s001-right-2')).toBeGreaterThan((await score('s002-right-1')) + 10);
  });

  it('keeps some people from the weights, and calibrates on everyone', async () => {
    const { fittedOn, calibratedOn } = await loadModel(path.join(cwd, 'whole.safetensors'));
    expect([fittedOn.pixels.length, calibratedOn.pixels.length]).toEqual([12, 32]);
  });

  it('resumes after a kill, to the very same weights', async () => {
    const child = spawn(process.execPath, [CLI, ...training('resumed.safetensors')], { cwd });
    child.stderr.on('data', (text) => String(text).includes('Step 10:') && child.kill('SIGKILL'));
    await once(child, 'close');
    expect(statSync(path.join(cwd, 'resumed.safetensors.training/material')).mode & 0o777).toBe(0o600);
    expect(await run(...training('resumed.safetensors', '--steps', '31'))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('other data or settings'),
    });
    const resumed = await run(...training('resumed.safetensors'));
    expect(resumed.stderr).toMatch(/Resuming at step [123]0/);
    expect(resumed.json().id).toBe(trained.json().id);
  });

  it('fine-tunes from the weights that it is given', async () => {
    const more = ['--from-model', 'whole.safetensors', '--recipe', 'gentle.json'];
    const tuned = (await run(...training('continued.safetensors', ...more))).json();
    expect(tuned.nodeF1).toBeGreaterThan(0.8 * trained.json().nodeF1);
  });

  it('fine-tunes on few people, leaves frozen weights alone, and compares on the people kept apart', async () => {
    // This seed keeps apart three people whom the first model was not fitted on either.
    const more = [
      '--from-model',
      'whole.safetensors',
      '--recipe',
      'gentle.json',
      '--train-share',
      '0.65',
      '--seed',
      '2',
    ];
    const tuned = (await run(...training('tuned.safetensors', ...more))).json();
    expect(tuned.id).not.toBe(trained.json().id);
    expect(tuned).toMatchObject({ refitted: false, comparison: { test: 'split' } });
    const [before, after] = await Promise.all(['whole', 'tuned'].map(modelNamed));
    expect(after.weights['stem.hidden']).toEqual(before.weights['stem.hidden']);
    expect(after.weights['nodes.own']).not.toEqual(before.weights['nodes.own']);
    expectNoLooser(before, after);
  });

  it('refuses to overwrite a model, a faulty recipe, and too few people', async () => {
    writeFileSync(path.join(cwd, 'faulty.json'), JSON.stringify({ ...(await loadRecipe('gcan')), extra: 1 }));
    for (const [args, cause] of [
      [training('whole.safetensors'), 'whole.safetensors exists'],
      [training('new', '--recipe', 'faulty.json'), /faulty.json: not a recipe: .*extra/],
      [training('new', '--recipe', 'gcan'), /Give at least 32 hands, or a --recipe file/],
    ]) {
      expect(await run(...args)).toMatchObject({ code: 2, stderr: expect.stringMatching(cause) });
    }
  });
});

describe('calibrate', () => {
  it("changes a model's scores and not its id, and leaves out people that it was fitted on", async () => {
    const result = (
      await run('calibrate', 'hands/all.csv', '--model', 'whole.safetensors', '--out', 'site.safetensors', '--json')
    ).json();
    expect(result).toMatchObject({ id: trained.json().id, fittedPeople: 3, hands: 10 });
    const [before, after] = await Promise.all(['whole', 'site'].map(modelNamed));
    expect(describeModel(after)).toMatchObject({ id: result.id, trainedOn: before.fittedOn });
    expectNoLooser(before, after);
    expect(result.comparison).toMatchObject({ test: 'folds', people: 5, after: { images: 20, genuinePairs: 10 } });
  });

  it('tightens a scale that is too loose, and says so of people whom it did not use', async () => {
    const shipped = await loadModel();
    const knots = shipped.calibration.knots.map(([raw, score]) => [raw / 3, score]);
    await saveModel(path.join(cwd, 'loose.safetensors'), {
      ...shipped,
      calibration: { ...shipped.calibration, knots },
    });
    const flags = ['--model', 'loose.safetensors', '--train-share', '0.5', '--out', 'tight.safetensors'];
    const { stdout } = await run('calibrate', 'hands/all.csv', ...flags);
    expect(stdout).toMatch(/On 4 people who were kept apart:\n +before +after\n.*The new model is safer/s);
    const { calibratedOn } = await modelNamed('tight');
    expect(calibratedOn.pixels).toHaveLength(shipped.calibratedOn.pixels.length + 16);
  });

  it('recognises resized copies of the images that the weights were fitted on', async () => {
    cpSync(path.join(cwd, 'hands'), path.join(cwd, 'resized'), { recursive: true });
    for (const name of readdirSync(path.join(cwd, 'hands/images')))
      await sharp(path.join(cwd, 'hands/images', name))
        .resize(340)
        .toFile(path.join(cwd, 'resized/images', name));
    const result = await run(
      'calibrate',
      'resized/all.csv',
      '--model',
      'whole.safetensors',
      '--out',
      'copies',
      '--json',
    );
    expect(result.json()).toMatchObject({ fittedPeople: 3, hands: 10 });
  });
});

describe('a hand finder', () => {
  it('is trained from a recipe, and its loss falls', async () => {
    const shipped = await loadRecipe('finder');
    const finder = { widths: [8, 16, 16, 16] };
    // Scenes differ more than a few steps gain, so a run that hardly learns gives the untrained loss on the same scenes.
    async function lastLoss(name, learningRate) {
      const recipe = {
        ...shipped,
        finder,
        data: { ...shipped.data, syntheticHands: 2, drawnBackgrounds: 8 },
        training: { ...shipped.training, steps: 16, learningRate, scenes: 2, checkpointEvery: 8 },
      };
      writeFileSync(path.join(cwd, `${name}.json`), JSON.stringify(recipe));
      const { stderr } = await run(...training(`${name}.safetensors`, '--recipe', `${name}.json`));
      return Number(/Step 16: loss ([\d.]+)/.exec(stderr)[1]);
    }
    expect(await lastLoss('finder', 0.01)).toBeLessThan(0.9 * (await lastLoss('untrained', 1e-9)));
    expect((await loadPart('finder', path.join(cwd, 'finder.safetensors'))).spec).toEqual(finder);
  });
});

describe('a vein mapper', () => {
  it('is trained from a recipe, and its loss falls', async () => {
    const shipped = await loadRecipe('mapper');
    const recipe = {
      ...shipped,
      mapper: { widths: [8, 8, 8] },
      data: { ...shipped.data, syntheticHands: 0 },
      training: { ...shipped.training, steps: 12, learningRate: 0.02, groups: 1, checkpointEvery: 6 },
    };
    writeFileSync(path.join(cwd, 'mapper.json'), JSON.stringify(recipe));
    const { stderr } = await run(...training('mapper.safetensors', '--recipe', 'mapper.json'));
    const [first, last] = [...stderr.matchAll(/loss ([\d.]+)/g)].map((found) => Number(found[1]));
    expect(last).toBeLessThan(first);
    expect((await loadPart('mapper', path.join(cwd, 'mapper.safetensors'))).spec).toEqual(recipe.mapper);
  });
});

it.each(['gcan', 'kgcn'])('ships the model %s as its recipe describes it', async (name) => {
  expect((await loadModel(name)).network).toEqual((await loadRecipe(name)).network);
});
