import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { restoreGallery } from '../../../gallery/maintenance/restore.js';
import { packagePath } from '../../../src/util/package.js';
import { beside, fill, open, range, sqlitePlaces, whose } from '../../support/gallery.js';
import { standIn } from '../../support/stand-in.js';

const newPlace = sqlitePlaces();

test('wherever a restore is killed, a gallery is in place, nobody is back, and no hidden copy stays', async () => {
  for (let step = 1; ; step++) {
    const place = newPlace();
    const backup = beside(place, 'backup.db');
    const before = await open(place);
    await fill(before, range(3, 1));
    await before.backup(backup);
    await before.remove('subject-1');
    await before.update('subject-2', { suspended: true });
    await before.close();

    const script = [packagePath('test/support/killed-restore.js'), JSON.stringify({ ...place, backup, step })];
    const [code, signal] = await once(spawn(process.execPath, script, { stdio: 'inherit' }), 'close');
    for (const again of [false, true]) {
      if (again) await restoreGallery({ ...place, backup, recogniser: standIn() });
      const gallery = await open(place, { create: false });
      expect(await Promise.all([1, 2, 3].map((hand) => whose(gallery, hand)))).toEqual([null, null, 'subject-3']);
      expect(readdirSync(path.dirname(place.db)).filter((name) => name.startsWith('.'))).toEqual([]);
      await gallery.close();
    }
    if (signal === null) return expect([code, step > 4]).toEqual([0, true]);
  }
});
