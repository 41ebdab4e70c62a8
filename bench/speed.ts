/** Extraction and comparison on one core, beside the baseline. Both sides are CPU time, on the same real images. */
import { mean } from 'simple-statistics';
import { openRecogniser } from '../src/engine/open.js';
import { dorsalRows, timeBaseline } from './baseline.js';
import { type Timed, timedEach } from './harness.js';
import { printTable, type Row } from './table.js';

const PROBES = 10;

/** Untimed, while the compiler warms up. */
const WARM_UP = 30;

const files = (await dorsalRows('test-references.csv')).map(({ path }) => path);
const recogniser = await openRecogniser({ model: process.argv[2] });
for (const file of files.slice(0, WARM_UP)) await recogniser.extract(file);
const images = await timedEach(files, (file) => recogniser.extract(file));
const templates = images.map(({ value }) => value.template);
const probes = templates.slice(0, PROBES);
for (const probe of probes) await recogniser.compare(probe, templates.slice(0, WARM_UP));
const comparisons = await timedEach(probes, (probe) => recogniser.compare(probe, templates));
// Separate captures of one hand are the most work that a burst's frames can be.
const bursts = await timedEach(probes, () => recogniser.extract(files.slice(0, 4)));
const { imageMs: unitMs } = await timeBaseline('usual');
const { pairMs } = await timeBaseline('anyRotation');

function row(job: string, runs: Timed<unknown>[], jobsInRun = 1): Row {
  const ms = mean(runs.map(({ cpuMs }) => cpuMs)) / jobsInRun;
  return { job, 'CPU ms': ms.toPrecision(3), [`units of ${unitMs} ms`]: (ms / unitMs).toPrecision(3) };
}
printTable([
  row('an image, with its embedding', images),
  row(`a comparison at any rotation, which takes the baseline ${pairMs} ms`, comparisons, templates.length),
  row('four captures fused', bursts),
]);
