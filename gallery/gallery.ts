import { ApiKeys } from '../db/tables/api-keys.js';
import { Attempts } from '../db/tables/attempts.js';
import { type AuditEvent, type AuditPage, type AuditQuery, readAudit, recordEvent } from '../db/tables/audit.js';
import { UnknownSampleError } from '../db/errors.js';
import { exportSubject, type SubjectExport } from './export.js';
import { type Backup, backupGallery } from './maintenance/backup.js';
import { checkGallery, type CheckReport } from './maintenance/check.js';
import { type Hand, normalName } from '../db/names.js';
import { openVault, type VaultOptions } from '../db/open-vault.js';
import { readSample, referencesById } from '../db/tables/references.js';
import { type Removal, remove } from './remove.js';
import {
  findSubject,
  listSubjects,
  namesOf,
  requireSubject,
  type SubjectDetails,
  subjectDetails,
  type SubjectPage,
  type SubjectQuery,
} from '../db/tables/subjects.js';
import type { Vault } from '../db/vault.js';
import { type BatchItem, type BatchOptions, type BatchOutcome, enrolBatch } from '../enroll/batch.js';
import { Enroller, type Enrolment, type EnrolOptions } from '../enroll/enroller.js';
import { reindex, type Reindexed } from './maintenance/reindex.js';
import { addUnchecked, type UncheckedItem } from '../enroll/unchecked.js';
import type { Capture, ImageSource, Recogniser, RecogniserOptions, Template } from '../src/engine/types.js';
import { InputError } from '../src/util/errors.js';
import type { Progress } from '../src/util/progress.js';
import type { DecisionContext } from '../verify/hand-score.js';
import { type Identification, identify, type IdentifyOptions } from '../verify/identify.js';
import { SHORTLIST_HANDS } from '../verify/limits.js';
import type { Probe } from '../verify/probe.js';
import { shortlist } from '../verify/search.js';
import { type Verification, verify, type VerifyOptions } from '../verify/verify.js';

export type { SubjectDetails, SubjectExport };

export interface GalleryOptions extends VaultOptions, RecogniserOptions {
  /** A recogniser to use in place of `model` and `workers`. It stays open when the gallery is closed. */
  readonly recogniser?: Recogniser;
}

export interface GalleryStats {
  readonly subjects: number;
  readonly hands: number;
  readonly samples: number;
  /** The model whose templates are searched; null before the first enrolment. */
  readonly model: { readonly name: string; readonly id: string } | null;
}

interface Acting {
  /** Who asks, for the audit trail. */
  readonly actor?: string;
}

interface LongJob extends Acting {
  readonly progress?: Progress;
}

/** Enrolled hands, and the decisions about them. Safe to call concurrently, and from several processes. */
export class Gallery {
  readonly apiKeys: ApiKeys;
  readonly attempts: Attempts;
  private engine?: Promise<DecisionContext & { enroller: Enroller }>;

  /** Use `openGallery`. */
  constructor(
    private readonly vault: Vault,
    private readonly options: GalleryOptions,
  ) {
    this.apiKeys = new ApiKeys(vault.store);
    this.attempts = new Attempts(vault);
  }

  /** Names the gallery in messages. Holds no password. */
  get label(): string {
    return this.vault.store.label;
  }

  /** The model is loaded when it is first needed. */
  async recogniser(): Promise<Recogniser> {
    return (await this.matcher()).recogniser;
  }

  /** Loads the model and the index now, and fails if they do not belong together. */
  async warmUp(): Promise<void> {
    await this.vault.state((await this.recogniser()).model);
    await this.vault.store.prepareIndex();
  }

  async enroll(subject: string, image: ImageSource | Capture, options: EnrolOptions = {}): Promise<Enrolment> {
    const commit = await (await this.matcher()).enroller.prepare(subject, image, options);
    return commit();
  }

  /** One outcome an item, in order. An item that is refused does not stop the others. */
  async enrollMany<Item extends BatchItem>(
    items: readonly Item[],
    options: BatchOptions = {},
  ): Promise<BatchOutcome<Item>[]> {
    const { enroller, recogniser } = await this.matcher();
    return enrolBatch(enroller, recogniser.threads, items, options);
  }

  /** Stores captures with none of enrolment's checks, for experiments and benchmarks. Returns the samples' ids. */
  async addUnchecked(items: readonly UncheckedItem[]): Promise<number[]> {
    return addUnchecked(await this.matcher(), items);
  }

  async verify(subject: string, probe: Probe, options?: VerifyOptions): Promise<Verification> {
    return verify(await this.matcher(), subject, probe, options);
  }

  async identify(probe: Probe, options?: IdentifyOptions): Promise<Identification> {
    return identify(await this.matcher(), probe, options);
  }

  /** The hands that the index would hand to the matcher, nearest first. Not a decision. */
  async shortlist(probe: Template, hands = SHORTLIST_HANDS): Promise<{ subject: string; hand: Hand | null }[]> {
    const owners = await shortlist(await this.matcher(), probe, hands);
    const names = await namesOf(
      this.vault,
      owners.map(({ subjectId }) => subjectId),
    );
    return owners.flatMap(({ subjectId, hand }) => {
      const subject = names.get(subjectId);
      return subject === undefined ? [] : { subject, hand };
    });
  }

  /** Quick at any size, and fails if the store does: also the call for a health check. */
  async stats(): Promise<GalleryStats> {
    const { subjects, hands, samples, model_id, model_name } = await this.vault.state();
    return { subjects, hands, samples, model: model_id && model_name ? { name: model_name, id: model_id } : null };
  }

  async list(query: SubjectQuery = {}): Promise<SubjectPage> {
    return listSubjects(this.vault, checkedPage(query));
  }

  async subject(name: string): Promise<SubjectDetails> {
    return subjectDetails(this.vault, normalName(name));
  }

  /** One stored crop, for `samplePicture` or `sampleImage`, and its template. */
  async sample(subject: string, sampleId: number): Promise<Capture> {
    const pseudonym = await requireSubject(this.vault, this.vault.store, normalName(subject));
    const stored = await readSample(this.vault, pseudonym, sampleId);
    const [reference] = await referencesById(this.vault, (await this.recogniser()).model, [sampleId]);
    if (!reference) throw new UnknownSampleError(sampleId);
    return { ...stored, template: reference.template };
  }

  async remove(subject: string, { actor }: Acting = {}): Promise<Removal> {
    return remove(this.vault, normalName(subject), undefined, actor);
  }

  /** With their last sample, the subject goes too. */
  async removeSample(subject: string, sampleId: number, { actor }: Acting = {}): Promise<Removal> {
    if (typeof sampleId !== 'number') throw new UnknownSampleError(sampleId);
    return remove(this.vault, normalName(subject), sampleId, actor);
  }

  async export(name: string, { actor }: Acting = {}): Promise<SubjectExport> {
    return exportSubject(this.vault, normalName(name), actor);
  }

  async audit(query: AuditQuery = {}): Promise<AuditPage> {
    return readAudit(this.vault, {
      ...checkedPage(query),
      subject: query.subject === undefined ? undefined : normalName(query.subject),
    });
  }

  /** Adds an application's own event to the audit trail. `subject` is stored as its pseudonym, if it is enrolled. */
  async record({ subject, ...event }: AuditEvent & { readonly subject?: string }): Promise<void> {
    const pseudonym =
      subject === undefined ? event.pseudonym : await findSubject(this.vault, this.vault.store, normalName(subject));
    await recordEvent(this.vault, { ...event, pseudonym });
  }

  /** Moves the gallery to the model that it was opened with. */
  async reindex(options: LongJob = {}): Promise<Reindexed> {
    return reindex(await this.matcher(), options);
  }

  check({ progress }: LongJob = {}): Promise<CheckReport> {
    return checkGallery(this.vault, progress);
  }

  /** A consistent copy in a new SQLite file, under the same key, which is not copied. */
  backup(file: string, options: LongJob = {}): Promise<Backup> {
    return backupGallery(this.vault, file, options);
  }

  async close(): Promise<void> {
    try {
      await this.vault.store.close();
    } finally {
      const engine = await this.engine?.catch(() => undefined);
      if (!this.options.recogniser) await engine?.recogniser.close();
    }
  }

  private matcher(): NonNullable<Gallery['engine']> {
    return (this.engine ??= (async () => {
      const { model, workers } = this.options;
      const recogniser =
        this.options.recogniser ?? (await (await import('../src/engine/open.js')).openRecogniser({ model, workers }));
      const matcher = { vault: this.vault, recogniser };
      return { ...matcher, enroller: new Enroller(matcher) };
    })());
  }
}

function checkedPage<Query extends { limit?: number; after?: number; before?: number }>(query: Query): Query {
  const { limit = 1, after = 0, before = 0 } = query;
  if (![limit, after, before].every(Number.isSafeInteger) || limit < 1) {
    throw new InputError("A page's limit and position must be whole numbers, the limit at least 1.");
  }
  return query;
}

export async function openGallery(options: GalleryOptions): Promise<Gallery> {
  return new Gallery(await openVault(options), options);
}
