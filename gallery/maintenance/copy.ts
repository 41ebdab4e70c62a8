import { InputError } from '../../src/util/errors.js';
import type { Progress } from '../../src/util/progress.js';
import { recordEvent } from '../../db/tables/audit.js';
import { StoreUnavailableError, unlessUnavailable } from '../../db/errors.js';
import { openStore } from '../../db/open-store.js';
import { openVault, type GalleryPlace } from '../../db/open-vault.js';
import type { Store } from '../../db/store.js';
import { readState, Vault } from '../../db/vault.js';
import { checked } from '../../src/util/arguments.js';
import { OPTIONS } from '../arguments.js';
import type { LongJob } from '../types.js';
import { checkGallery, type CheckReport } from './check.js';
import { markFinished, mirroring } from '../../db/tables/mirror.js';

export interface CopyOptions extends GalleryPlace, LongJob {
  /** A SQLite file or a `postgres://` address that holds no gallery, or an unfinished copy of this one. */
  readonly to: string;
}

/** `problems` lists damage that the source had too: the copy equals it byte for byte. */
export interface CopyReport extends CheckReport {
  readonly from: string;
  readonly to: string;
}

/** A pass catches up with what changed during the one before. A source that outruns this many is still in use. */
const MAX_PASSES = 3;

async function copyUntilStill(source: Vault, copy: Vault, progress?: Progress): Promise<CheckReport> {
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const { revision } = await mirroring(source.store, copy.store, progress, (mirror) => mirror.fillAndVerify());
    const report = await checkGallery(copy, progress);
    if ((await source.state()).revision !== revision) continue;
    await markFinished(copy.store);
    return report;
  }
  throw new StoreUnavailableError(
    `${source.store.label} keeps changing. Stop enrolling and removing there, then run the copy again: it goes on from here.`,
  );
}

/** Moves a gallery to another store under the same key, resumably, and verifies the copy. The source stays. */
export async function copyGallery(options: CopyOptions): Promise<CopyReport> {
  const source = await openVault(checked('The options of copyGallery', OPTIONS.copyGallery, options));
  let to: Store | undefined;
  try {
    to = await openStore(options.to, { create: true, notify: options.notify });
    const { progress, actor } = options;
    const copy = new Vault(to, source.keys);
    const labels = { from: source.store.label, to: to.label };
    const present = await readState(to);
    if (present && !present.copying) {
      // Running a finished copy again only verifies it.
      const same = await mirroring(source.store, to, progress, (mirror) => mirror.agrees());
      if (!same) throw new InputError(`${to.label} already holds a gallery. It was left as it is.`);
      return { ...labels, ...(await checkGallery(copy, progress)) };
    }
    await recordEvent(source, { action: 'copy', outcome: present ? 'resumed' : 'started', actor }).catch(
      unlessUnavailable,
    );
    return { ...labels, ...(await copyUntilStill(source, copy, progress)) };
  } finally {
    await Promise.all([source.store.close(), to?.close()]);
  }
}
