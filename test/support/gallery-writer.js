/**
 * A process to kill: `node gallery-writer.js <options as JSON> <job> <first hand>`. It prints "ready" when it has
 * loaded, and then a line for each change that it begins or that was acknowledged.
 */
import { writeSync } from 'node:fs';
import { openGallery } from '../../dist/gallery/gallery.js';
import { rekeyGallery } from '../../dist/gallery/maintenance/rekey.js';
import { image, standIn } from './stand-in.js';

const [options, job, first] = [JSON.parse(process.argv[2]), process.argv[3], Number(process.argv[4])];
const say = (line) => writeSync(1, `${line}\n`);

const jobs = {
  async enroll() {
    const gallery = await openGallery({ ...options, create: true, recogniser: standIn({ bulk: 6000 }) });
    for (let hand = first; ; hand++) {
      await gallery.enroll(`subject-${hand}`, image(hand));
      say(`enrolled ${hand}`);
      if (hand % 3 !== 0) continue;
      say(`removing ${hand}`);
      await gallery.remove(`subject-${hand}`);
      say(`removed ${hand}`);
    }
  },
  async rekey() {
    for (;;) await rekeyGallery(options);
  },
};

// Loads the native add-ons first, so that kills fall into the work and not into the start.
await import('../../dist/db/sqlite/open.js');
say('ready');
await jobs[job]().catch((error) => say(`failed ${error.name} ${error.message}`));
