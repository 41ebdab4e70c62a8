/** `node gallery-reader.js <JSON>` tries a gallery where little can be written, and prints what worked. */
import { openGallery } from '../../dist/gallery/gallery.js';
import { withScratchGallery } from '../../dist/gallery/scratch.js';
import { standIn } from './stand-in.js';

const { place, unprivileged, backupTo } = JSON.parse(process.argv[2]);

// Permissions do not bind root. All code is loaded first, since the project may lie in a folder closed to others.
if (unprivileged && process.getuid() === 0) {
  for (const module of ['model', 'maintenance/check', 'maintenance/backup'])
    await import(`../../dist/gallery/${module}.js`);
  await withScratchGallery({}, (gallery) => gallery.stats());
  process.setuid('nobody');
}

const gallery = await openGallery({ ...place, recogniser: standIn() });
const failure = (call) =>
  call.catch((error) => (error.name === 'ModelMismatchError' ? 'StoreUnavailableError' : error.name));
const result = {
  subjects: (await gallery.list()).subjects.length,
  ok: (await gallery.check()).ok,
  backedUp: backupTo && (await gallery.backup(backupTo)).subjects,
  health: await failure(gallery.health()),
  record: await failure(gallery.record({ action: 'own', outcome: 'done' })),
};
await gallery.close();
console.log(JSON.stringify(result));
