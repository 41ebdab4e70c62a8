/** Times one gallery on one thread. speed.ts runs it as a process of its own, so that its memory is the gallery's. */
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { median } from 'simple-statistics';
import { type GalleryPlace, openVault } from '../../db/open-vault.js';
import { nearestReferences, referenceRowsOf } from '../../db/tables/references.js';
import { findSubject } from '../../db/tables/subjects.js';
import { Gallery } from '../../gallery/gallery.js';
import type { DatasetRow } from '../../research/datasets/types.js';
import { openRecogniser } from '../../src/engine/open.js';
import type { Template } from '../../src/engine/types.js';
import { listLengthFor } from '../../verify/limits.js';
import { megabytesOf, type Timed, timed, timedEach, timesOf } from '../harness.js';
import type { Row } from '../table.js';

export interface Job {
  readonly place: GalleryPlace;
  readonly model: string;
  /** Usable images of enrolled hands. */
  readonly probes: readonly (DatasetRow & { readonly template: Template })[];
  /** More of them, for the recall of the index alone, which is quick to measure. */
  readonly sets: Record<string, Job['probes']>;
  /** The frames of one arrival of an enrolled hand. */
  readonly burst: readonly string[];
  readonly unitMs: number;
}

/** The compiler goes on optimising for some dozens of searches. */
const WARM_UP_SEARCHES = 30;
const BURSTS = 7;
const ERASURES = 10;

const [job] = (await once(process, 'message')) as [Job];
const inUnits = (runs: Timed<unknown>[]): string =>
  `${timesOf(runs)}, ${(median(runs.map(({ cpuMs }) => cpuMs)) / job.unitMs).toFixed(2)} units`;
const probes = job.probes.map((row) => ({ ...row, image: readFileSync(row.path) }));
const frames = job.burst.map((file) => readFileSync(file));
const recogniser = await openRecogniser({ model: job.model });
const { ms: openMs, value: vault } = await timed(async () => {
  const opened = await openVault(job.place);
  await opened.store.prepareIndex();
  return opened;
});
const gallery = new Gallery(vault, { recogniser });

// A search runs from the image's bytes to the decision, with its audit record.
for (const { image } of probes.slice(-WARM_UP_SEARCHES)) await gallery.identify(image);
const searches = await timedEach(probes, ({ image }) => gallery.identify(image));
const bursts = await timedEach(Array(BURSTS).fill(frames), (burst) => gallery.identify(burst));
const peak = megabytesOf('self', 'VmHWM');

const recall: Row = {};
for (const [name, set] of Object.entries(job.sets)) {
  let listed = 0;
  for (const { subject, hand, template } of set) {
    const nearest = await nearestReferences(vault, template, listLengthFor(template));
    const record = await findSubject(vault, vault.store, subject);
    const own = await referenceRowsOf(vault.store, recogniser.model.id, record ? [record.pseudonym] : []);
    if (own.some((row) => row.hand === hand && nearest.includes(row.referenceId))) listed++;
  }
  recall[`own hand on the index's list, ${name}`] = `${listed} of ${set.length}`;
}

const leavers = [...new Map(probes.map((probe) => [probe.subject, probe])).values()].slice(0, ERASURES);
const erasures = await timedEach(leavers, ({ subject }) => gallery.remove(subject));
const nonMated = await timedEach(leavers, ({ image }) => gallery.identify(image));
const enrolments = await timedEach(leavers, ({ subject, image }) => gallery.enroll(subject, image, { minQuality: 0 }));
await gallery.close();

const identified = searches.filter(({ value }, i) => value.match === probes[i].subject).length;
const figures: Row = {
  identify: inUnits(searches),
  'a non-mated search': inUnits(nonMated),
  [`a burst of ${frames.length}`]: `${inUnits(bursts)}, ${bursts[0].value.match === null ? 'no match' : 'a match'}`,
  ...recall,
  [`identified, of ${probes.length}`]: identified,
  'named wrongly': [...searches, ...nonMated].filter(({ value }) => value.match !== null).length - identified,
  'enrol one': timesOf(enrolments),
  'erase one': inUnits(erasures),
  open: `${Math.round(openMs)} ms`,
  'peak memory': `${peak} MB`,
};
process.send?.(figures, () => process.disconnect());
