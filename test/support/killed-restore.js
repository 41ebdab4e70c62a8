/** `node killed-restore.js <JSON>` restores a gallery, and is killed before it renames or deletes its `step`th file. */
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { restoreGallery } from '../../dist/gallery/maintenance/restore.js';
import { standIn } from './stand-in.js';

const { step, ...options } = JSON.parse(process.argv[2]);

let steps = 0;
for (const name of ['renameSync', 'rmSync']) {
  const real = fs[name];
  fs[name] = (file, ...more) => {
    if (fs.existsSync(file) && ++steps === step) process.kill(process.pid, 'SIGKILL');
    return real(file, ...more);
  };
}
syncBuiltinESMExports();

await restoreGallery({ ...options, recogniser: standIn() });
