import { describe } from 'vitest';
import { decisions } from './decisions.js';
import { enrolment } from './enrolment.js';
import { secrecy } from './secrecy.js';
import { serverState } from './server-state.js';
import { subjects } from './subjects.js';
import { upkeep } from './maintenance.js';

/** What a gallery does on any store. `newPlace` gives the options of a gallery not yet made. */
export function galleryContract(newPlace) {
  for (const [name, suite] of Object.entries({ enrolment, decisions, subjects, secrecy, upkeep, serverState })) {
    describe(name, () => suite(newPlace));
  }
}
