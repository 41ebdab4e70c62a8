import { describe } from 'vitest';
import { audit } from './audit.js';
import { cohort } from './cohort.js';
import { decisions } from './decisions.js';
import { doors } from './doors.js';
import { enrolment } from './enrolment.js';
import { maintenance } from './maintenance.js';
import { records } from './records.js';
import { references } from './references.js';
import { restoring } from './restore.js';
import { secrecy } from './secrecy.js';
import { serverState } from './server-state.js';
import { staff } from './staff.js';
import { subjects } from './subjects.js';

const SUITES = {
  enrolment,
  references,
  decisions,
  cohort,
  subjects,
  records,
  staff,
  audit,
  secrecy,
  maintenance,
  restoring,
  serverState,
  doors,
};

/** What a gallery does on any store. `newPlace` gives the options of a gallery not yet made. */
export function galleryContract(newPlace) {
  for (const [name, suite] of Object.entries(SUITES)) describe(name, () => suite(newPlace));
}
