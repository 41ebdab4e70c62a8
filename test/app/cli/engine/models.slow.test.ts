import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import sharp from 'sharp';
import { beforeAll, describe, expect, it } from 'vitest';
import { loadPart } from '../../../../src/engine/part-file.js';
import { saveModel, savePart } from '../../../../research/training/saving.js';
import { describeModel, loadModel } from '../../../../src/engine/model-file.js';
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
  expect(after.level).toEqual(before.level);
  for (const [raw, score] of before.knots) expect(scoreOf(after, raw)).toBeLessThanOrEqual(score + 1e-9);
}

const heldOutLosses = (log) => [...log.matchAll(/held out: .*; loss ([\d.]+)/g)].map((found) => Number(found[1]));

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
      // With fewer, every node may still go to the dummy.
      steps: 60,
      learningRate: 0.01,
      hands: 4,
      genuinePairs: 2,
      impostorPairs: 1,
      checkpointEvery: 20,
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
    child.stderr.on('data', (text) => String(text).includes('Step 20:') && child.kill('SIGKILL'));
    await once(child, 'close');
    expect(statSync(path.join(cwd, 'resumed.safetensors.training/material')).mode & 0o777).toBe(0o600);
    expect(await run(...training('resumed.safetensors', '--steps', '61'))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('other data or settings'),
    });
    const resumed = await run(...training('resumed.safetensors'));
    expect(resumed.stderr).toMatch(/Resuming at step [246]0/);
    expect(resumed.json().id).toBe(trained.json().id);
  });

  it('fine-tunes from the weights that it is given', async () => {
    const more = ['--from-model', 'whole.safetensors', '--recipe', 'gentle.json'];
    const tuned = (await run(...training('continued.safetensors', ...more))).json();
    expect(tuned.nodeF1).toBeGreaterThan(0.8 * trained.json().nodeF1);
  });

  it('fine-tunes on few people, and leaves frozen weights alone', async () => {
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
    expect(tuned).toMatchObject({ refitted: false });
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
  });

  it('tightens a scale that is too loose, without the people who are kept for a test', async () => {
    const shipped = await loadModel();
    const knots = shipped.calibration.knots.map(([raw, score]) => [raw / 3, score]);
    await saveModel(path.join(cwd, 'loose.safetensors'), {
      ...shipped,
      calibration: { ...shipped.calibration, knots },
    });
    const flags = ['--model', 'loose.safetensors', '--train-share', '0.5', '--out', 'tight.safetensors'];
    await run('calibrate', 'hands/all.csv', ...flags);
    const { calibration, calibratedOn } = await modelNamed('tight');
    for (const [raw, score] of knots.slice(-3)) expect(scoreOf(calibration, raw)).toBeLessThan(0.8 * score);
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
  it('is trained from a recipe, and its loss on held-out people falls', async () => {
    const shipped = await loadRecipe('finder');
    const finder = { widths: [8, 16, 16, 16] };
    const recipe = {
      ...shipped,
      finder,
      data: { ...shipped.data, heldOutBatches: 6, coverings: 4, syntheticHands: 2, drawnBackgrounds: 8 },
      training: { ...shipped.training, steps: 40, learningRate: 0.008, scenes: 2, checkpointEvery: 40 },
    };
    writeFileSync(path.join(cwd, 'finder.json'), JSON.stringify(recipe));
    const { stderr } = await run(...training('finder.safetensors', '--recipe', 'finder.json'));
    const [start, last] = heldOutLosses(stderr);
    expect(last).toBeLessThan(0.9 * start);
    expect((await loadPart('finder', path.join(cwd, 'finder.safetensors'))).spec).toEqual(finder);
  });

  it('keeps the share of its starting weights that the recipe retains', async () => {
    const { data, training: schedule, ...tune } = await loadRecipe('finder-tune');
    const recipe = {
      ...tune,
      data: { ...data, heldOutBatches: 1, coverings: 2, syntheticHands: 2, drawnBackgrounds: 2 },
      training: { ...schedule, steps: 1, learningRate: 0.01, scenes: 1, retained: 0.9999 },
    };
    writeFileSync(path.join(cwd, 'retaining.json'), JSON.stringify(recipe));
    await run(...training('retained.safetensors', '--recipe', 'retaining.json', '--from-model', 'gcan'));
    const parts = [await loadPart('finder'), await loadPart('finder', path.join(cwd, 'retained.safetensors'))];
    const [before, after] = parts.map(({ weights }) => weights.maps.values);
    expect(after).not.toEqual(before);
    expect(Math.max(...after.map((value, i) => Math.abs(value - before[i])))).toBeLessThan(1e-5);
  });
});

describe('a vein mapper', () => {
  it('is trained from a recipe, and keeps the checkpoint that is best on held-out people', async () => {
    const shipped = await loadRecipe('mapper');
    const recipe = {
      ...shipped,
      mapper: { widths: [8, 8, 8] },
      data: { ...shipped.data, heldOutBatches: 2, coverings: 4, syntheticHands: 0 },
      training: { ...shipped.training, steps: 18, groups: 1, checkpointEvery: 9 },
    };
    writeFileSync(path.join(cwd, 'mapper.json'), JSON.stringify(recipe));
    const { stderr } = await run(...training('mapper.safetensors', '--recipe', 'mapper.json'));
    const [start, ...checkpoints] = heldOutLosses(stderr);
    expect(Math.min(...checkpoints)).toBeLessThan(start);
    expect(stderr).toContain(`Keeping the weights of step ${checkpoints[0] < checkpoints[1] ? 9 : 18}`);
    expect((await loadPart('mapper', path.join(cwd, 'mapper.safetensors'))).spec).toEqual(recipe.mapper);
  });

  it('records the images that it saw, and calibrate leaves their people out', async () => {
    const { fittedOn } = await loadPart('mapper', path.join(cwd, 'mapper.safetensors'));
    expect(fittedOn.pixels).toHaveLength(20);
    await savePart('mapper', path.join(cwd, 'seen.safetensors'), { ...(await loadPart('mapper')), fittedOn });
    const flags = ['--mapper', 'seen.safetensors', '--out', 'with-mapper.safetensors', '--json'];
    expect((await run('calibrate', 'hands/all.csv', ...flags)).json()).toMatchObject({ fittedPeople: 5, hands: 6 });
    expect((await modelNamed('with-mapper')).fittedOn.pixels).toEqual(expect.arrayContaining(fittedOn.pixels));
  });
});

it.each(['gcan', 'kgcn'])('ships the model %s as its recipe describes it', async (name) => {
  expect((await loadModel(name)).network).toEqual((await loadRecipe(name)).network);
});
