/**
 * Times every other job of a gallery, at a site's usual size and at ten times that.
 *   node dist/bench/gallery/jobs.js [--sizes 400,4000]
 */
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { openVault, type GalleryPlace } from '../../db/open-vault.js';
import { recordEvents } from '../../db/tables/audit.js';
import { auditCsv } from '../../gallery/audit-csv.js';
import { type Gallery, openGallery } from '../../gallery/gallery.js';
import { copyGallery } from '../../gallery/maintenance/copy.js';
import { rekeyGallery } from '../../gallery/maintenance/rekey.js';
import { restoreGallery } from '../../gallery/maintenance/restore.js';
import { openRecogniser } from '../../src/engine/open.js';
import { printTable, whole } from '../table.js';
import { addCrowd } from './crowd.js';
import { COMMON_OPTIONS, oneImageEach, rowsOf } from './hands.js';
import { timed } from './timing.js';

/** A month or two at a door. */
const EVENTS_PER_HAND = 50;

/** The size of a door's group, and the subjects who leave between a backup and its restore, as shares of all. */
const SHARES = { inGroup: 0.25, leaving: 0.02 };

const { values: options } = parseArgs({
  options: { ...COMMON_OPTIONS, sizes: { type: 'string', default: '400,4000' } },
});
const sizes = options.sizes.split(',').map(Number);
const recogniser = await openRecogniser({ model: options.model });
const originals = (await oneImageEach(recogniser, await rowsOf(options.data, 'test-references.csv'))).map(
  ({ capture }) => capture,
);
const [newcomer] = await rowsOf(options.data, 'train.csv');

const firstOf = (size: number, share: number): string[] => Array.from({ length: size * share }, (_, i) => `crowd-${i}`);

async function fill(place: GalleryPlace, size: number): Promise<Gallery> {
  const gallery = await openGallery({ ...place, create: true, recogniser });
  await addCrowd(gallery, originals, size);
  for (const subject of firstOf(size, SHARES.inGroup)) await gallery.update(subject, { groups: ['door'] });
  const { store } = await openVault(place);
  const events = Array.from({ length: size * EVENTS_PER_HAND }, (_, i) => ({
    action: 'identify',
    outcome: 'match',
    pseudonym: 1 + (i % size),
  }));
  await store.write((tx) => recordEvents(tx, events)).finally(() => store.close());
  await gallery.warmUp();
  return gallery;
}

async function timeJobs(folder: string, size: number): Promise<Map<string, string>> {
  const [db, keyFile, backup, copy] = ['gallery.db', 'key', 'backup.db', 'copy.db'].map((end) =>
    path.join(folder, `${size}-${end}`),
  );
  const gallery = await fill({ db, keyFile }, size);
  const [last, leavers] = [`crowd-${size - 1}`, firstOf(size, SHARES.leaving)];
  const jobs: Record<string, () => Promise<unknown>> = {
    enroll: () => gallery.enroll('newcomer', newcomer.path),
    verify: () => gallery.verify('newcomer', newcomer.path),
    identify: () => gallery.identify(newcomer.path),
    update: () => gallery.update('newcomer', { groups: ['door'], details: { desk: '17' } }),
    'identify in a group': () => gallery.identify(newcomer.path, { groups: ['door'] }),
    rename: () => gallery.rename('newcomer', 'Müller'),
    list: () => gallery.list(),
    'list --search': () => gallery.list({ search: 'muller' }),
    export: () => gallery.export(last),
    'audit, one page of a rare action': () => gallery.audit({ action: 'rename', names: true }),
    'audit --csv --names, all': async () =>
      auditCsv((await gallery.audit({ names: true, limit: Number.MAX_SAFE_INTEGER })).entries),
    check: () => gallery.check(),
    backup: () => gallery.backup(backup),
    remove: () => gallery.remove(last),
    'remove, a fiftieth of all': async () => {
      for (const subject of leavers) await gallery.remove(subject);
    },
    'reindex, under the same model': () => gallery.reindex(),
    'audit prune, all': () => gallery.pruneAudit(new Date()).finally(() => gallery.close()),
    copy: () => copyGallery({ db, keyFile, to: copy }),
    restore: () => restoreGallery({ db, keyFile, backup, recogniser, discard: true }),
    rekey: () => rekeyGallery({ db, keyFile }),
  };
  const times = new Map<string, string>();
  for (const [name, job] of Object.entries(jobs)) {
    const { ms, cpuMs } = await timed(job);
    times.set(name, `${whole(ms)} ms (CPU ${whole(cpuMs)})`);
  }
  return times;
}

mkdirSync(options.scratch, { recursive: true, mode: 0o700 });
const folder = mkdtempSync(path.join(options.scratch, 'jobs-'));
try {
  const runs: Map<string, string>[] = [];
  for (const size of sizes) runs.push(await timeJobs(folder, size));
  printTable(
    ['job', ...sizes.map((size) => `${whole(size)} hands, ${whole(size * EVENTS_PER_HAND)} events`)],
    [...runs[0].keys()].map((job) => [job, ...runs.map((times) => times.get(job) as string)]),
  );
} finally {
  rmSync(folder, { recursive: true });
  await recogniser.close();
}
