// What is recorded of an evaluation, so that it can be judged and repeated.
import { summariseDataset } from '../../datasets/summary.js';
import type { DatasetOptions } from '../../datasets/types.js';
import { seenInTraining } from '../../../src/engine/provenance.js';
import type { ModelInfo } from '../../../src/engine/types.js';
import { VERSION } from '../../../src/util/package.js';
import type { Experiment } from './experiment.js';
import { type Extractions, pathsOf } from '../scoring/extraction.js';
import type { Method, Run } from '../metrics.js';
import type { ScoreSet } from '../scores/score-set.js';

/** The options that decide the figures. */
const FLAGS = [
  'references',
  'probes',
  'pairs',
  'protocol',
  'trainShare',
  'layout',
  'pattern',
  'samples',
  'frames',
  'roi',
  'model',
  'method',
  'repeats',
  'seed',
] as const;

type Flags = { readonly [Name in (typeof FLAGS)[number]]?: string | number | boolean | readonly string[] };

const quoted = (word: string): string => (/^[\w./:@%+=,-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** The shell command that repeats an evaluation, also one that came through the library. */
export function commandLineOf(options: Flags & DatasetOptions & { dataset?: string }): string {
  const flags = FLAGS.flatMap((name) => {
    const flag = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    const values = [options[name] ?? false].flat().filter((value) => value !== false);
    return values.flatMap((value) => (value === true ? [flag] : [flag, String(value)]));
  });
  for (const [role, heading] of Object.entries(options.columns ?? {})) {
    if (heading !== undefined) flags.push('--column', `${role}=${heading}`);
  }
  return ['veingraph', 'evaluate', ...(options.dataset ? [options.dataset] : []), ...flags].map(quoted).join(' ');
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
  const calibrated = files.filter(
    (file, at) => !trained[at] && seenInTraining({ trainedOn: model.calibratedOn }, file),
  );
  return { seenInTraining: { byPixels: count('pixels'), byName: count('name') }, seenInCalibration: calibrated.length };
}

function countCopiedPairs(set: ScoreSet, extractions: Extractions): number {
  const fingerprints = extractions.map((found) => found?.files.map(({ fingerprint }) => fingerprint) ?? []);
  let count = 0;
  for (let pair = 0; pair < set.length; pair++) {
    if (!set.isGenuine(pair)) continue;
    if (fingerprints[set.probes[pair]].some((one) => fingerprints[set.references[pair]].includes(one))) count++;
  }
  return count;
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
