// What is recorded of an evaluation, so that it can be judged and repeated.
import { summariseDataset } from '../../datasets/summary.js';
import { seenInTraining } from '../../../src/engine/provenance.js';
import type { ModelInfo } from '../../../src/engine/types.js';
import { VERSION } from '../../../src/util/package.js';
import { type Experiment, experimentOptions, type ExperimentOptions } from './experiment.js';
import { type Extractions, pathsOf } from '../scoring/extraction.js';
import type { Method, Run } from '../metrics.js';
import type { ScoreSet } from '../scores/score-set.js';

/** The options that decide the figures. */
const FLAGS = [...Object.keys(experimentOptions.shape), 'roi', 'model', 'method', 'repeats', 'seed'];

const quoted = (word: string): string => (/^[\w./:@%+=,-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** The shell command that repeats an evaluation, also one that came through the library. */
export function commandLineOf({
  dataset,
  columns = {},
  ...options
}: ExperimentOptions & Record<string, unknown>): string {
  const flags = FLAGS.flatMap((name) => {
    const flag = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    const values = [options[name] ?? false].flat().filter((value) => value !== false);
    return values.flatMap((value) => (value === true ? [flag] : [flag, String(value)]));
  });
  for (const [role, heading] of Object.entries(columns)) {
    if (heading !== undefined) flags.push('--column', `${role}=${heading}`);
  }
  return ['veingraph', 'evaluate', ...(dataset ? [dataset] : []), ...flags].map(quoted).join(' ');
}

export function countSeen(
  model: ModelInfo,
  set: ScoreSet,
  extractions: Extractions,
): Pick<Run, 'seenInTraining' | 'seenInCalibration'> {
  const files = set.images.flatMap((image, at) =>
    pathsOf(image).map((path) => {
      const fingerprint = extractions[at]?.files.find((file) => file.path === path)?.fingerprint ?? '';
      return { fingerprint, path };
    }),
  );
  const trained = files.map((file) => seenInTraining(model, file));
  const count = (how: string): number => trained.filter((one) => one === how).length;
  const untrained = files.filter((_, at) => !trained[at]);
  const calibrated = untrained.filter((file) => seenInTraining({ trainedOn: model.calibratedOn }, file));
  return { seenInTraining: { byPixels: count('pixels'), byName: count('name') }, seenInCalibration: calibrated.length };
}

function countCopiedPairs(set: ScoreSet, extractions: Extractions): number {
  const fingerprints = extractions.map((found) => found?.files.map(({ fingerprint }) => fingerprint) ?? []);
  const isCopy = (pair: number): boolean =>
    fingerprints[set.probes[pair]].some((one) => fingerprints[set.references[pair]].includes(one));
  return [...set.genuinePairs()].filter(isCopy).length;
}

export function describeRun(
  { set, datasets, ...protocol }: Experiment,
  extractions: Extractions,
  model: ModelInfo,
  settings: Pick<Run, 'seed' | 'command'>,
): Omit<Run, 'method'> {
  const { name, id, calibrationId, recalibrated, measuredUpTo } = model;
  return {
    version: VERSION,
    model: { name, id, calibrationId, recalibrated, measuredUpTo },
    ...protocol,
    datasets: datasets.map(summariseDataset),
    ...countSeen(model, set, extractions),
    copiedPairs: countCopiedPairs(set, extractions),
    ...settings,
  };
}

/** Only the full matcher's scores depend on the calibration. */
export function systemName({ name, recalibrated }: Pick<ModelInfo, 'name' | 'recalibrated'>, method: Method): string {
  if (method === 'maximum-curvature') return 'maximum curvature';
  if (method === 'full') return `veingraph ${name}${recalibrated ? ' (recalibrated)' : ''}`;
  return `veingraph ${name} (${method})`;
}
