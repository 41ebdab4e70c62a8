import { z } from 'zod';
import { shortText } from '../datasets/types.js';
import { analyseSystem, outputOptions, prepareFolder, writeReport, writeScores } from '../report/output.js';
import type { FilesOf } from '../report/pictures.js';
import { loadModel } from '../../src/engine/model-file.js';
import { checked } from '../../src/util/arguments.js';
import { InputError } from '../../src/util/errors.js';
import { type Analysis, isCalibrated, tellApart } from './figures/analysis.js';
import { type Experiment, experimentOptions, planExperiment } from './experiment/experiment.js';
import { engineOptions, pathsOf, withRecogniser } from './scoring/extraction.js';
import { searchThroughIndex } from './scoring/index-search.js';
import { MAX_REPEATS, MAX_SYSTEMS, type Method, METHODS, type Metrics } from './metrics.js';
import { type Split, splitOf, summariseSplits } from './figures/repeats.js';
import { commandLineOf, countSeen, describeRun, systemName } from './experiment/run.js';
import type { ScoreSet } from './scores/score-set.js';
import { Scorer } from './scoring/scoring.js';

/** One value or several, each kept once. */
const distinctList = <T>(value: T | readonly T[]): unknown[] => [...new Set([value].flat())];

const evaluateOptions = experimentOptions.extend({
  ...outputOptions.shape,
  ...engineOptions,
  /** `full` by default. Several are overlaid in one report, and compared with the first. */
  method: z.preprocess(distinctList<Method>, z.array(z.enum(METHODS)).min(1)).prefault('full'),
  /** A shipped model or a model file. Each of several is scored by every method. */
  model: z.preprocess(distinctList<string>, z.array(shortText).min(1)).optional(),
  /** Run a protocol that splits the people this many times, with the seeds that follow `seed`. */
  repeats: z.int().min(1).max(MAX_REPEATS).optional(),
});

export type EvaluateOptions = z.input<typeof evaluateOptions>;

type Settings = z.output<typeof evaluateOptions>;

/** References come first among a set's images, and probes last. */
function filesIn({ images }: ScoreSet): FilesOf {
  return ({ key, id }, side) => {
    const image = images[side === 'probe' ? 'findLast' : 'find']((one) => one.key === key && one.id === (id ?? one.id));
    return image ? pathsOf(image) : [];
  };
}

async function scoreSplits(scorer: Scorer, method: Method, settings: Settings): Promise<Split[]> {
  const splits = [];
  for (let seed = settings.seed; seed < settings.seed + (settings.repeats ?? 1); seed++) {
    const set = await scorer.score((await planExperiment(settings, seed)).set, method);
    const { byPixels, byName } = countSeen(scorer.recogniser.model, set, await scorer.extract(set)).seenInTraining;
    splits.push(splitOf({ seed, set }, isCalibrated({ method }), byPixels + byName));
  }
  return splits;
}

/** The baseline does not depend on the model, so it runs with the first alone. */
function systemsOf({ model: models, method: methods, recogniser }: Settings): { model?: string; method: Method }[] {
  return (recogniser || !models ? [undefined] : models).flatMap((model, at) =>
    methods.filter((method) => at === 0 || method !== 'maximum-curvature').map((method) => ({ model, method })),
  );
}

/** Scores by each method under one model, and writes the files of these systems, which are numbered from `first`. */
async function analyseModel(
  experiment: Experiment,
  scorer: Scorer,
  settings: Settings,
  { methods, first }: { methods: readonly Method[]; first: number },
): Promise<Analysis[]> {
  const { seed, repeats = 1 } = settings;
  const { recogniser } = scorer;
  const extractions = await scorer.extract(experiment.set);
  const run = describeRun(experiment, extractions, recogniser.model, { seed, command: commandLineOf(settings) });
  let projectedRecall;
  const analyses: Analysis[] = [];
  for (const [at, method] of methods.entries()) {
    const alone = await scorer.scoreAlone(experiment.set, method);
    const set = method === 'full' ? await scorer.withCohorts(alone) : alone;
    const background = {
      name: systemName(recogniser.model, method),
      scoreFile: await writeScores(settings, set, first + at),
      run: { ...run, method },
      identification: method === 'full' ? await searchThroughIndex(alone, scorer, seed) : undefined,
      projectedRecall:
        method === 'full' || method === 'shortlist' ? (projectedRecall ??= await scorer.projectRecall(set, seed)) : [],
      repeats: repeats > 1 ? summariseSplits(await scoreSplits(scorer, method, settings)) : null,
    };
    analyses.push(await analyseSystem(settings, set, background, first + at));
  }
  return analyses;
}

/** Checks the options of a call, and chooses the pairs. */
export async function planEvaluation(
  call: string,
  options: EvaluateOptions,
): Promise<{ settings: Settings; experiment: Experiment }> {
  const settings = checked(`The options of ${call}`, evaluateOptions, options);
  const experiment = await planExperiment(settings, settings.seed);
  if ((settings.repeats ?? 1) > 1 && experiment.peopleSetAside === 0) {
    throw new InputError('--repeats needs a random split of the people: give --protocol bosphorus or --train-share.');
  }
  for (const dataset of experiment.datasets) settings.onDataset?.(dataset);
  return { settings, experiment };
}

/** Scores the pairs of an experiment, and writes its scores, figures, tables and page. Returns what metrics.json holds. */
export async function evaluate(options: EvaluateOptions): Promise<Metrics> {
  const { settings, experiment } = await planEvaluation('evaluate', options);
  const { roi, repeats = 1, progress } = settings;
  const systems = systemsOf(settings);
  if (systems.length > MAX_SYSTEMS) throw new InputError(`Models times methods may be at most ${MAX_SYSTEMS}.`);
  const models = systems.map(({ model }) => model);
  // A mistyped model must not show only after the long work on those before it.
  for (const model of new Set(models)) if (model) await loadModel(model);
  await prepareFolder(settings.out);

  const found: Analysis[] = [];
  for (const model of new Set(models)) {
    const methods = systems.filter((system) => system.model === model).map(({ method }) => method);
    // Each model notes its own refusals and qualities on the images.
    const own = found.length === 0 ? experiment : await planExperiment(settings, settings.seed);
    await withRecogniser({ ...settings, model }, async (recogniser) => {
      const withBaseline = methods.includes('maximum-curvature');
      const scorer = new Scorer(recogniser, { roi, withBaseline, remembers: repeats > 1, progress });
      const job = analyseModel(own, scorer, settings, { methods, first: found.length });
      found.push(...(await job.finally(() => scorer.close())));
    });
  }
  const namesByFile = systems.map(({ model, method }) => systemName({ name: `${model}`, recalibrated: false }, method));
  const filesOf = filesIn(experiment.set);
  return writeReport(tellApart(found, namesByFile), { ...settings, filesOf, models, source: 'evaluate' });
}
