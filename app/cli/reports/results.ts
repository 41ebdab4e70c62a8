import path from 'node:path';
import type { Command } from 'commander';
import { counted } from '../../../research/datasets/summary.js';
import { area, countText, percent, rangeText } from '../../../research/evaluation/format.js';
import type { Metrics, SystemMetrics } from '../../../research/evaluation/metrics.js';
import { warningsOf } from '../../../research/evaluation/warnings.js';
import { seedOption } from '../options.js';
import { note, print } from '../output.js';

export function addOutputOptions(command: Command): Command {
  return command
    .option('--out <folder>', 'where to write the report', 'veingraph-report')
    .option('--title <text>', "the page's heading")
    .option('--with-images', 'show the worst pairs in the page, which then holds biometric data')
    .option('--bob', "also write the scores in bob's four-column format")
    .addOption(seedOption());
}

function describeSystem(system: SystemMetrics): string {
  const { name, pairs, eer, auc, intervals, atDefaultThreshold: at, identification, failureToAcquire } = system;
  const rows = [
    ['EER', `${percent(eer)}${intervals.eer ? ` (${rangeText(intervals.eer)})` : ''}`],
    ['AUC', area(auc)],
    ...system.fnmrAtFmr.map(({ fmr, fnmr }) => [`FNMR at FMR ${percent(fmr)}`, percent(fnmr)]),
    at && [
      `At score ${at.threshold}`,
      `${counted(at.falseMatches, 'false match', 'false matches')}, ${counted(at.misses, 'miss', 'misses')}`,
    ],
    ...system.conditions.map((one) => [`EER, ${one.condition}`, percent(one.eer)]),
    identification && [
      'Rank 1',
      `${percent(identification.rank1)} among ${counted(identification.gallery.hands, 'hand')}`,
    ],
    ['Refused', `${countText(failureToAcquire.count)} of ${counted(system.images, 'image')}`],
  ].filter((row) => Array.isArray(row));
  const heading = `${name}: ${countText(pairs.genuine)} genuine and ${countText(pairs.impostor)} impostor pairs`;
  return [heading, ...rows.map(([label, value]) => `  ${label.padEnd(24)}${value}`)].join('\n');
}

export function printResults(options: { json?: boolean; out: string }, metrics: Metrics): void {
  const systems = metrics.systems ?? [metrics];
  for (const warning of warningsOf(systems)) note(`Warning: ${warning}`);
  print(
    options,
    metrics,
    [...systems.map(describeSystem), `Wrote ${path.join(options.out, 'report.html')}`].join('\n'),
  );
}
