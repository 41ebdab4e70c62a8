// Why figures may not mean what they seem to. These stand at the top of the page.
import { counted } from '../datasets/summary.js';
import type { Run, SystemMetrics } from './metrics.js';

export function runWarnings(
  { seenInTraining: { byPixels, byName }, copiedPairs, skippedSelfPairs }: Run,
  images: number,
): string[] {
  const known = [byPixels > 0 && `${byPixels} by pixels`, byName > 0 && `${byName} by file name`];
  return [
    byPixels + byName > 0 &&
      `The model was trained on ${byPixels + byName} of these ${counted(images, 'image')} ` +
        `(recognised: ${known.filter(Boolean).join(', ')}). These figures do not tell how it does on new people.`,
    copiedPairs > 0 &&
      `In ${counted(copiedPairs, 'genuine pair')} both files are one picture, which flatters the figures.`,
    skippedSelfPairs > 0 && `No file was compared with itself, which leaves out ${counted(skippedSelfPairs, 'pair')}.`,
  ].filter((warning) => warning !== false);
}

export function scoreWarnings({
  pairs,
  auc,
  failureToAcquire,
  suspectLabels,
}: Omit<SystemMetrics, 'warnings'>): string[] {
  return [
    failureToAcquire.rate > 0.5 && 'Most images were refused, so the figures say little of the matcher.',
    pairs.genuine === 0 && 'There are no genuine pairs: no probe has the id of a reference. So there is no AUC or EER.',
    pairs.impostor === 0 && 'There are no impostor pairs: all pairs are of one id. So there is no AUC or EER.',
    auc < 0.5 && 'The AUC is below chance. A higher score must mean more alike: negate distances.',
    suspectLabels.length > 0 &&
      `Labels look wrong in ${counted(suspectLabels.length, 'case')}, which the figures count as the matcher's errors. ` +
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
