import type { GalleryPlace } from '../../db/open-vault.js';
import type { Progress } from '../../src/util/progress.js';
import type { EngineOptions } from '../model.js';

export interface RestoreOptions extends GalleryPlace, EngineOptions {
  readonly backup: string;
  /** The key that the backup is under, if that is not the gallery's or one that `rekey` left beside it. */
  readonly backupKeyFile?: string;
  /** The file to keep the replaced gallery in. */
  readonly keep?: string;
  /** Do not keep the replaced gallery. */
  readonly discard?: boolean;
  /** Restore although the gallery is missing or unreadable, so that whoever was erased or shut out since is back. */
  readonly forgetErasures?: boolean;
  readonly actor?: string;
  readonly progress?: Progress;
}
