import { z } from 'zod';
import { datasetOptions, shortText } from '../datasets/dataset.js';
import { PROTOCOLS } from '../datasets/protocols.js';
import type { Dataset } from '../datasets/types.js';
import { type OutputOptions, outputOptions, prepareFolder, writeReport, writeScores } from '../report/output.js';
import { loadPictures } from '../report/pictures.js';
import { MAX_FRAMES } from '../../src/engine/limits.js';
import type { ExtractOptions, Recogniser, RecogniserOptions } from '../../src/engine/types.js';
import { checked } from '../../src/util/arguments.js';
import { InputError } from '../../src/util/errors.js';
import type { Progress } from '../../src/util/progress.js';
import { analyse, type Analysis, failureToAcquire, isCalibrated } from './figures/analysis.js';
import { type Experiment, type ExperimentOptions, planExperiment } from './experiment/experiment.js';
import { engineOptions, withRecogniser } from './scoring/extraction.js';
import { searchThroughIndex } from './scoring/index-search.js';
import { MAX_REPEATS, type Method, METHODS, type Metrics } from './metrics.js';
import { figuresOfSplit, type Split, summariseSplits } from './figures/repeats.js';
import { commandLineOf, countSeen, describeRun, systemName } from './experiment/run.js';
import type { ScoreSet } from './scores/score-set.js';
import { Scorer } from './scoring/scoring.js';

/** `workers` is one per core by default. */
export interface EvaluateOptions extends ExperimentOptions, OutputOptions, RecogniserOptions, ExtractOptions {
  /** `full` by default. Several are overlaid in one report, and compared with the first. */
  readonly method?: Method | readonly Method[];
  /** Run a protocol that splits the people this many times, with the seeds that follow `seed`. */
  readonly repeats?: number;
  /** A recogniser to use in place of `model` and `workers`. It is left open. */
  readonly recogniser?: Recogniser;
  readonly progress?: Progress;
  /** Told what was found in each dataset, before the long work starts. */
  readonly onDataset?: (dataset: Dataset) => void;
}

const evaluateOptions = z.strictObject({
  ...datasetOptions.shape,
  ...outputOptions,
  ...engineOptions,
  references: shortText.optional(),
  probes: shortText.optional(),
  dataset: shortText.optional(),
  pairs: shortText.optional(),
  protocol: z.enum(PROTOCOLS).optional(),
  trainShare: z.number().min(0).lt(1).optional(),
  samples: z.int().min(1).optional(),
  frames: z.int().min(1).max(MAX_FRAMES).optional(),
  method: z
    .preprocess((value) => [...new Set([value ?? 'full'].flat())], z.array(z.enum(METHODS)).min(1))
    .prefault('full'),
  repeats: z.int().min(1).max(MAX_REPEATS).optional(),
});

type Settings = z.output<typeof evaluateOptions>;

/** References come first among a set's images, and probes last. */
function fileIn({ images }: ScoreSet): Parameters<typeof loadPictures>[1] {
  return ({ key, id }, side) =>
    images[side === 'probe' ? 'findLast' : 'find']((image) => image.key === key && image.id === id)?.path ?? key;
}

async function scoreSplits(scorer: Scorer, method: Method, settings: Settings): Promise<Split[]> {
  const splits = [];
  for (let seed = settings.seed; seed < settings.seed + (settings.repeats ?? 1); seed++) {
    const set = await scorer.score((await planExperiment(settings, seed)).set, method);
    const { byPixels, byName } = countSeen(scorer.recogniser.model, set, await scorer.extract(set));
    const figures = { failureToAcquire: failureToAcquire(set).rate, ...figuresOfSplit(set, isCalibrated({ method })) };
    splits.push({ seed, seenInTraining: byPixels + byName, figures });
  }
  return splits;
}

async function conduct(experiment: Experiment, scorer: Scorer, settings: Settings): Promise<Metrics> {
  const { method: methods, seed, repeats = 1, progress } = settings;
  const { recogniser } = scorer;
  const extractions = await scorer.extract(experiment.set);
  const run = describeRun(experiment, extractions, recogniser.model, { seed, command: commandLineOf(settings) });
  let projectedRecall;
  const analyses: Analysis[] = [];
  for (const [system, method] of methods.entries()) {
    const set = await scorer.score(experiment.set, method);
    const background = {
      name: systemName(recogniser.model, method),
      scoreFile: await writeScores(settings, set, system),
      run: { ...run, method },
      identification:
        method === 'full' ? await searchThroughIndex(set, extractions, recogniser, { seed, progress }) : undefined,
      projectedRecall:
        method === 'full' || method === 'shortlist' ? (projectedRecall ??= await scorer.projectRecall(set, seed)) : [],
      repeats: repeats > 1 ? summariseSplits(await scoreSplits(scorer, method, settings)) : null,
    };
    analyses.push(analyse(set, background, seed));
  }
  const picturesOf = ({ metrics }: Analysis): ReturnType<typeof loadPictures> =>
    loadPictures(metrics, fileIn(experiment.set));
  const pictures = settings.withImages ? await Promise.all(analyses.map(picturesOf)) : undefined;
  return writeReport(analyses, { ...settings, pictures, source: 'evaluate' });
}

/** Scores the pairs of an experiment, and writes its scores, figures, tables and page. Returns what metrics.json holds. */
export async function evaluate(options: EvaluateOptions): Promise<Metrics> {
  const settings = checked('The options of evaluate', evaluateOptions, options);
  const { method, roi, repeats = 1, progress } = settings;
  const experiment = await planExperiment(settings, settings.seed);
  if (repeats > 1 && experiment.peopleSetAside === 0) {
    throw new InputError('--repeats needs a random split of the people: give --protocol bosphorus or --train-share.');
  }
  for (const dataset of experiment.datasets) settings.onDataset?.(dataset);

  return withRecogniser(settings, async (recogniser) => {
    await prepareFolder(settings.out);
    const withBaseline = method.includes('maximum-curvature');
    const scorer = new Scorer(recogniser, { roi, withBaseline, remembers: repeats > 1, progress });
    return conduct(experiment, scorer, settings).finally(() => scorer.close());
  });
}
