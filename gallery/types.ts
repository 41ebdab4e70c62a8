/** Options and results of the gallery's own calls. */
import type { GalleryPlace } from '../db/open-vault.js';
import type { StoreOptions } from '../db/store.js';
import type { AuditFilter } from '../db/tables/audit.js';
import type { Counts } from '../db/vault.js';
import type { Versions } from '../enroll/record.js';
import type { Progress } from '../src/util/progress.js';
import type { EngineOptions } from './model.js';

export interface GalleryOptions extends GalleryPlace, EngineOptions, Pick<StoreOptions, 'create' | 'readOnly'> {}

export interface GalleryStats extends Counts {
  /** The model whose templates are searched; null before the first enrolment. */
  readonly model: { readonly name: string; readonly id: string } | null;
}

/** Several values may come as an array, or separated by commas. */
type AnyOf = string | readonly string[];

export interface AuditQuery extends Omit<AuditFilter, 'since' | 'until' | 'actions' | 'outcomes' | 'actors'> {
  /** A name, or a pseudonym such as "#2". */
  readonly subject?: string;
  readonly action?: AnyOf;
  readonly outcome?: AnyOf;
  /** As the trail has it, or a key's label, or a terminal's name. */
  readonly actor?: AnyOf;
  /** Only what happened at a terminal, and not at a desk or on the command line. */
  readonly doors?: boolean;
  /** A moment, a minute or a day, all of which is included. */
  readonly since?: string | Date;
  readonly until?: string | Date;
}

export interface Acting {
  /** Who asks, for the audit trail. */
  readonly actor?: string;
}

export interface Conditional extends Acting {
  /** Act only if the record still has this version. */
  readonly ifVersion?: Versions;
}

export interface LongJob extends Acting {
  readonly progress?: Progress;
}

export interface RestoreOptions extends GalleryPlace, EngineOptions, LongJob {
  readonly backup: string;
  /** The key that the backup is under, if that is not the gallery's or one that `rekey` left beside it. */
  readonly backupKeyFile?: string;
  /** The file to keep the replaced gallery in. */
  readonly keep?: string;
  /** Do not keep the replaced gallery. */
  readonly discard?: boolean;
  /** Restore although the gallery is missing or unreadable, so that whoever was erased or shut out since is back. */
  readonly forgetErasures?: boolean;
}
