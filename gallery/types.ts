/** Options and results of the gallery's own calls. */
import type { GalleryPlace } from '../db/open-vault.js';
import type { AuditFilter } from '../db/tables/audit.js';
import type { Versions } from '../enroll/record.js';
import type { Progress } from '../src/util/progress.js';
import type { EngineOptions } from './model.js';

export interface GalleryOptions extends GalleryPlace, EngineOptions {
  /** Make the gallery, and its key file, if there is no gallery yet. */
  readonly create?: boolean;
  /** Change nothing, not even an earlier schema: for `check`, `backup` and reading. */
  readonly readOnly?: boolean;
}

export interface GalleryStats {
  readonly subjects: number;
  readonly hands: number;
  readonly samples: number;
  /** The model whose templates are searched; null before the first enrolment. */
  readonly model: { readonly name: string; readonly id: string } | null;
}

export interface AuditQuery extends Omit<AuditFilter, 'since' | 'until'> {
  readonly subject?: string;
  /** A moment, or a day, which is included. */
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
