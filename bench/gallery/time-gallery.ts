/** Times one gallery on one thread. speed.ts runs it as a process of its own, so that its memory is the gallery's. */
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type GalleryPlace, openVault } from '../../db/open-vault.js';
import { Gallery } from '../../gallery/gallery.js';
import type { DatasetRow } from '../../research/datasets/types.js';
import { openRecogniser } from '../../src/engine/open.js';
import { measureRecall, type MatedProbe, type Recall } from './recall.js';
import { timed, timedEach, type Times, timesOf } from './timing.js';

export interface Job {
  readonly place: GalleryPlace;
  readonly model: string;
  /** Usable images of enrolled hands. */
  readonly probes: readonly DatasetRow[];
  /** For the recall of the index alone, which is quick to measure on many. */
  readonly templates: Record<string, MatedProbe[]>;
  /** The frames of one arrival of an enrolled hand. */
  readonly burst: readonly string[];
}

export interface Timings {
  readonly openMs: number;
  /** From image bytes to the decision, with its audit record. */
  readonly search: Times;
  readonly burst: Times;
  readonly burstMatch: string | null;
  /** Of someone who is not enrolled. */
  readonly nonMated: Times;
  readonly enrolment: Times;
  /** All of `remove`, so no decision can have waited longer for it. */
  readonly erasure: Times;
  /** By the name of the set of probes. */
  readonly recall: Record<string, Recall>;
  /** Counts of probes. */
  readonly identified: number;
  readonly namedWrongly: number;
  readonly peakBytes: number;
}

/** The compiler goes on optimising for some dozens of searches. */
const WARM_UP_SEARCHES = 30;
const BURSTS = 7;
const ERASURES = 10;

/** From Linux's own record: `resourceUsage().maxRSS` would start at the parent's size. */
function peakBytes(): number {
  return 1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))?.[1]);
}

const [job] = (await once(process, 'message')) as [Job];
const probes = job.probes.map((row) => ({ ...row, image: readFileSync(row.path) }));
const frames = job.burst.map((file) => readFileSync(file));
const recogniser = await openRecogniser({ model: job.model });
const { ms: openMs, value: vault } = await timed(async () => {
  const opened = await openVault(job.place);
  await opened.store.prepareIndex();
  return opened;
});
const gallery = new Gallery(vault, { recogniser });

for (const { image } of probes.slice(-WARM_UP_SEARCHES)) await gallery.identify(image);
const searches = await timedEach(probes, ({ image }) => gallery.identify(image));
const bursts = await timedEach(Array(BURSTS).fill(frames), (burst) => gallery.identify(burst));
const peak = peakBytes();

const recall: Timings['recall'] = {};
for (const [name, set] of Object.entries(job.templates)) recall[name] = await measureRecall(vault, set);

const leavers = [...new Map(probes.map((probe) => [probe.subject, probe])).values()].slice(0, ERASURES);
const erasures = await timedEach(leavers, ({ subject }) => gallery.remove(subject));
const nonMated = await timedEach(leavers, ({ image }) => gallery.identify(image));
const enrolments = await timedEach(leavers, ({ subject, image }) => gallery.enroll(subject, image, { minQuality: 0 }));
await gallery.close();

const named = (runs: typeof searches): number => runs.filter(({ value }) => value.match !== null).length;
const identified = searches.filter(({ value }, i) => value.match === probes[i].subject).length;
const timings: Timings = {
  openMs,
  search: timesOf(searches),
  burst: timesOf(bursts),
  burstMatch: bursts[0].value.match,
  nonMated: timesOf(nonMated),
  enrolment: timesOf(enrolments),
  erasure: timesOf(erasures),
  recall,
  identified,
  namedWrongly: named(searches) - identified + named(nonMated),
  peakBytes: peak,
};
process.send?.(timings, () => process.disconnect());
