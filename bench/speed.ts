/** Extraction and comparison on one core, beside the baseline. Both sides are CPU time, on the same real images. */
import { readDataset } from '../research/datasets/dataset.js';
import { openRecogniser } from '../src/engine/open.js';
import type { Template } from '../src/engine/types.js';
import { sharedPath, timeBaseline } from './baseline.js';
import { printTable } from './table.js';

const PROBES = 10;

/** Untimed, while the compiler warms up. */
const WARM_UP = 30;

async function cpuMs(count: number, work: (k: number) => Promise<unknown>): Promise<number> {
  const before = process.cpuUsage();
  for (let k = 0; k < count; k++) await work(k);
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000 / count;
}

const { rows } = await readDataset(sharedPath('data/dorsal/test-references.csv'));
const recogniser = await openRecogniser({ model: process.argv[2] });
const templates: Template[] = [];
const extract = async (k: number): Promise<Template> =>
  (templates[k] = (await recogniser.extract(rows[k].path)).template);
const compare = (k: number): Promise<unknown> => recogniser.compare(templates[k], templates);

await cpuMs(WARM_UP, extract);
await cpuMs(PROBES, compare);
const imageMs = await cpuMs(rows.length, extract);
const pairMs = (await cpuMs(PROBES, compare)) / templates.length;
/** Separate captures of one hand are the most work that a burst's frames can be. */
const frames = rows.slice(0, 4).map(({ path }) => path);
const burstMs = await cpuMs(PROBES, () => recogniser.extract(frames));
const baseline = await timeBaseline();

const row = (job: string, ours: number, theirs: number): string[] => [
  job,
  ...[ours, theirs, ours / theirs].map((value) => value.toPrecision(3)),
];
printTable(
  ['CPU ms', 'veingraph', 'baseline', 'ratio'],
  [
    row('an image, with its embedding', imageMs, baseline.imageMs),
    row('a comparison at any rotation', pairMs, baseline.anyRotationPairMs),
    row("a comparison, beside the baseline's image", pairMs, baseline.imageMs),
    row("four captures fused, beside the baseline's image", burstMs, baseline.imageMs),
  ],
);
