import { availableParallelism } from 'node:os';
import path from 'node:path';
import { summariseDataset } from '../datasets/summary.js';
import type { Dataset } from '../datasets/types.js';
import { openRecogniser } from '../../src/engine/open.js';
import type { ModelInfo, Recogniser, RecogniserOptions } from '../../src/engine/types.js';
import { InputError } from '../../src/util/errors.js';
import { analyse, isCalibrated } from './analysis.js';
import { type Experiment, type ExperimentOptions, planExperiment } from './experiment.js';
import { analyseSearches } from './identification.js';
import { type Method, METHODS, type Metrics, METRICS_FORMAT, type Run } from './metrics.js';
import { prepareFolder, SCORES_FILE, sha256Of, writePrivate, writeReport } from './output.js';
import { loadPictures } from './pictures.js';
import type { ScoreSet } from './score-set.js';
import { scoresAsCsv, scoresAsFourColumns } from './score-writer.js';
import { countCopiedPairs, type Extractions, extractImages, scorePairs } from './scoring.js';
import { planSearches } from './searches.js';
import { seenInTraining } from '../../src/engine/provenance.js';
import { VERSION } from '../../src/util/package.js';
import type { Progress } from '../../src/util/progress.js';
import { commandLineOf } from './command-line.js';
import { searchThroughIndex } from './index-search.js';
import { bobFile, type OutputOptions } from './report.js';

/** `workers` is one a core by default. */
export interface EvaluateOptions extends ExperimentOptions, OutputOptions, RecogniserOptions {
  /** `full` by default. */
  readonly method?: Method;
  /** A recogniser to use in place of `model` and `workers`. It is left open. */
  readonly recogniser?: Recogniser;
  readonly progress?: Progress;
  /** Told what was found in each dataset, before the long work starts. */
  readonly onDataset?: (dataset: Dataset) => void;
}

type Settings = EvaluateOptions & { readonly method: Method; readonly seed: number };

function describeRun(settings: Settings, experiment: Experiment, model: ModelInfo, extractions: Extractions): Run {
  const { set, datasets, ...protocol } = experiment;
  const seen = set.images.map(({ key, path = key }, at) =>
    seenInTraining(model, { fingerprint: extractions[at]?.fingerprint ?? '', path }),
  );
  const count = (how: string): number => seen.filter((one) => one === how).length;
  return {
    version: VERSION,
    model: { name: model.name, id: model.id, measuredUpTo: model.measuredUpTo },
    method: settings.method,
    seed: settings.seed,
    ...protocol,
    datasets: datasets.map(summariseDataset),
    seenInTraining: { byPixels: count('pixels'), byName: count('name') },
    copiedPairs: countCopiedPairs(set, extractions),
    command: commandLineOf(settings),
  };
}

/** References come first among a set's images, and probes last. */
function fileIn({ images }: ScoreSet): Parameters<typeof loadPictures>[1] {
  return ({ key, id }, side) =>
    images[side === 'probe' ? 'findLast' : 'find']((image) => image.key === key && image.id === id)?.path ?? key;
}

async function conduct(experiment: Experiment, recogniser: Recogniser, settings: Settings): Promise<Metrics> {
  const { out, method, seed, title, progress } = settings;
  const { set } = experiment;
  const extractions = await extractImages(set, recogniser, progress);
  await scorePairs(set, extractions, { recogniser, method, progress });
  await writePrivate(path.join(out, SCORES_FILE), scoresAsCsv(set));
  if (settings.bob) await writePrivate(path.join(out, bobFile(0)), scoresAsFourColumns(set));

  const run = describeRun(settings, experiment, recogniser.model, extractions);
  const plan = planSearches(set);
  const outcomes = plan && (await searchThroughIndex({ set, plan, extractions, recogniser, method }, progress));
  const identification =
    plan && outcomes && analyseSearches(set, plan, outcomes, { seed, calibrated: isCalibrated(run) });
  const name = `veingraph ${run.model.name}${method === 'embedding' ? ' (embedding)' : ''}`;
  const scoreFile = { name: SCORES_FILE, sha256: await sha256Of(path.join(out, SCORES_FILE)) };
  const analysis = analyse(set, { name, scoreFile, run, identification }, seed);

  const pictures = settings.withImages ? [await loadPictures(analysis.metrics, fileIn(set))] : undefined;
  const metrics: Metrics = { formatVersion: METRICS_FORMAT, version: VERSION, seed, ...analysis.metrics };
  await writeReport(out, metrics, [analysis], { title, seed, pictures });
  return metrics;
}

/** Scores the pairs of an experiment, and writes its scores, figures and page. Returns what metrics.json holds. */
export async function evaluate(options: EvaluateOptions): Promise<Metrics> {
  const settings = { ...options, method: options.method ?? 'full', seed: options.seed ?? 1 };
  if (!METHODS.includes(settings.method)) throw new InputError(`The method must be ${METHODS.join(' or ')}.`);
  const experiment = await planExperiment(options, settings.seed);
  for (const dataset of experiment.datasets) options.onDataset?.(dataset);

  const { model, workers = availableParallelism() } = options;
  const recogniser = options.recogniser ?? (await openRecogniser({ model, workers }));
  try {
    await prepareFolder(options.out);
    return await conduct(experiment, recogniser, settings);
  } finally {
    if (!options.recogniser) await recogniser.close();
  }
}
