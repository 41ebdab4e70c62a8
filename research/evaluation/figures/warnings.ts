// Why figures may not mean what they seem to. These stand at the top of the page.
import { counted } from '../../datasets/summary.js';
import type { Run, SystemMetrics } from '../metrics.js';
import type { Repeats } from './repeats.js';

function runWarnings(run: Run, repeats: Repeats | null): string[] {
  const { method, grouping, copiedPairs, skippedSelfPairs, seenInCalibration } = run;
  const { byPixels, byName } = run.seenInTraining;
  const known = [byPixels > 0 && `${byPixels} by pixels`, byName > 0 && `${byName} by file name`];
  const isLearned = method !== 'maximum-curvature';
  const { samples = 1, frames = 1, shortReferences = 0, unusedProbes = 0 } = grouping ?? {};
  const spoiled = repeats?.seenInTraining.filter(Boolean).length ?? 0;
  return [
    isLearned &&
      byPixels + byName > 0 &&
      `The model was trained on ${byPixels + byName} of these images ` +
        `(recognised: ${known.filter(Boolean).join(', ')}). These figures do not tell how it does on new people.`,
    method === 'full' &&
      seenInCalibration > 0 &&
      `The score was calibrated on ${seenInCalibration} of these images, so they cannot show whether the nominal FMR ` +
        'holds for new people.',
    isLearned &&
      spoiled > 0 &&
      `In ${spoiled} of the ${repeats?.seeds.length} splits the model was trained on tested images, which flatters the mean.`,
    shortReferences > 0 && `${counted(shortReferences, 'hand')} had fewer than ${samples} samples to enrol.`,
    unusedProbes > 0 && `Bursts of ${frames} frames leave ${counted(unusedProbes, 'probe image')} unused.`,
    copiedPairs > 0 &&
      `In ${counted(copiedPairs, 'genuine pair')} both files are one picture, which flatters the figures.`,
    skippedSelfPairs > 0 && `No file was compared with itself, which leaves out ${counted(skippedSelfPairs, 'pair')}.`,
  ].filter((warning) => warning !== false);
}

export function systemWarnings(system: Omit<SystemMetrics, 'name' | 'warnings'>): string[] {
  const { pairs, auc, failureToAcquire, suspectLabels, attacksLeftOut, images, run, repeats } = system;
  const isWeaker = run !== null && run.method !== 'full';
  return [
    ...(run ? runWarnings(run, repeats) : []),
    Math.max(failureToAcquire.rate, failureToAcquire.count / images) > 0.5 &&
      'Most images were refused, so the figures say little of the matcher.',
    pairs.genuine === 0 && 'There are no genuine pairs: no probe has the id of a reference. So there is no AUC or EER.',
    pairs.impostor === 0 && 'There are no impostor pairs: all pairs are of one id. So there is no AUC or EER.',
    attacksLeftOut > 0 &&
      `The figures leave out ${counted(attacksLeftOut, 'row')} with a probe_attack_type: an attack is no impostor pair.`,
    auc < 0.5 && 'The AUC is below chance. A higher score must mean more alike: negate distances.',
    suspectLabels.length > 0 &&
      `Labels look wrong in ${counted(suspectLabels.length, 'case')}, ` +
        (isWeaker
          ? 'or else this method confuses those hands; --method full tells which. '
          : "which the figures count as the matcher's errors. ") +
        'The page lists them under "Errors and labels".',
  ].filter((warning) => warning !== false);
}

/** A system is named only where there is more than one. */
export const prefixOf = (systems: readonly unknown[], { name }: SystemMetrics): string =>
  systems.length > 1 ? `${name}: ` : '';

/** Each system's own warnings, and then those about comparing them. */
export function warningsOf(systems: readonly SystemMetrics[]): string[] {
  const own = systems.flatMap((system) => system.warnings.map((warning) => prefixOf(systems, system) + warning));
  const sizes = new Set(systems.map(({ pairs }) => `${pairs.genuine} ${pairs.impostor}`));
  return sizes.size > 1
    ? [...own, 'The systems have different numbers of pairs, so they did not take the same test.']
    : own;
}
