/** Times one gallery on one thread. speed.ts runs it as a process of its own, so that its memory is the gallery's. */
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { median, quantile } from 'simple-statistics';
import { openGallery } from '../../gallery/gallery.js';
import { identityOf } from '../../research/datasets/labels.js';
import { openRecogniser } from '../../src/engine/open.js';

export interface Job {
  readonly db: string;
  readonly keyFile: string;
  readonly model: string;
  readonly probes: string[];
  /** An image of someone who is not enrolled. */
  readonly newcomer: string;
}

export interface Timings {
  readonly openMs: number;
  /** From image bytes to decision: the median, and the 95th percentile. */
  readonly searchMs: number;
  readonly slowSearchMs: number;
  /** Of that, finding the shortlist. */
  readonly indexMs: number;
  readonly enrolMs: number;
  readonly removeMs: number;
  /** Whether opening, searching or enrolling touched the index file. */
  readonly indexRewritten: boolean;
  readonly peakBytes: number;
  readonly shortlists: string[][];
}

const WARM_UP_SEARCHES = 5;

async function timed<T>(job: () => Promise<T>): Promise<{ ms: number; value: T }> {
  const start = performance.now();
  const value = await job();
  return { ms: performance.now() - start, value };
}

/** From Linux's own record: `resourceUsage().maxRSS` would start at the parent's size. */
function peakBytes(): number {
  return 1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))?.[1]);
}

const [job] = (await once(process, 'message')) as [Job];
const indexStamp = (): number | undefined => statSync(`${job.db}.hnsw`, { throwIfNoEntry: false })?.ctimeMs;
const stampBefore = indexStamp();
const recogniser = await openRecogniser({ model: job.model });
const { ms: openMs, value: gallery } = await timed(async () => {
  const opened = await openGallery({ db: job.db, keyFile: job.keyFile, recogniser });
  await opened.warmUp();
  return opened;
});

const images = job.probes.map((file) => readFileSync(file));
for (const image of images.slice(0, WARM_UP_SEARCHES)) await gallery.identify(image);
const searches = [];
for (const image of images) searches.push(await timed(() => gallery.identify(image, { explain: true })));
const lookUps = [];
for (const { value } of searches) {
  const probe = value.explanation?.probe;
  if (probe) lookUps.push(await timed(() => gallery.shortlist(probe)));
}
const enrolment = await timed(() => gallery.enroll('newcomer', job.newcomer));
const indexRewritten = indexStamp() !== stampBefore;
const removal = await timed(() => gallery.remove('newcomer'));
await gallery.close();

const searchTimes = searches.map(({ ms }) => ms);
const timings: Timings = {
  openMs,
  searchMs: median(searchTimes),
  slowSearchMs: quantile(searchTimes, 0.95),
  indexMs: median(lookUps.map(({ ms }) => ms)),
  enrolMs: enrolment.ms,
  removeMs: removal.ms,
  indexRewritten,
  peakBytes: peakBytes(),
  shortlists: lookUps.map(({ value }) => value.map(identityOf)),
};
process.send?.(timings, () => process.disconnect());
