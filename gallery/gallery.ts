import { z } from 'zod';
import { UnknownSampleError } from '../db/errors.js';
import { normalName, validName } from '../db/names.js';
import { openVault } from '../db/open-vault.js';
import { type Actor, listActors } from '../db/tables/actors.js';
import { ApiKeys } from '../db/tables/api-keys.js';
import { Attempts } from '../db/tables/attempts.js';
import {
  type AuditEntry,
  type AuditEvent,
  type AuditPage,
  pruneAudit,
  readAudit,
  recordEvent,
  recordRepeated,
} from '../db/tables/audit.js';
import { acceptClock } from '../db/tables/clock.js';
import { groupResolver, type GroupSummary, listGroups } from '../db/tables/groups.js';
import { enrolledSample, readSample, templateRows } from '../db/tables/samples.js';
import {
  listSubjects,
  type SubjectDetails,
  subjectDetails,
  type SubjectPage,
  type SubjectQuery,
} from '../db/tables/subject-list.js';
import { findClaimed, findSubject, requireSubject } from '../db/tables/subjects.js';
import { typedGroups } from '../db/texts.js';
import type { Vault } from '../db/vault.js';
import { type BatchItem, type BatchOptions, type BatchOutcome, enrolBatch } from '../enroll/batch.js';
import type { Enroller, Enrolment, EnrolOptions } from '../enroll/enroller.js';
import type { SubjectChanges } from '../enroll/record.js';
import { checkedImage } from '../src/engine/limits.js';
import type { Capture, ImageSource, Presentation, Recogniser } from '../src/engine/types.js';
import { checked } from '../src/util/arguments.js';
import { InputError } from '../src/util/errors.js';
import type { Geometry } from '../verify/geometry.js';
import type { DecisionContext } from '../verify/hand-score.js';
import { type Identification, identify, type IdentifyOptions } from '../verify/identify.js';
import * as inputs from '../verify/inputs.js';
import { INDEX_REFERENCES } from '../verify/limits.js';
import { type Verification, verify, type VerifyOptions } from '../verify/verify.js';
import { batchItem, OPTIONS, updateItem } from './arguments.js';
import { filterOf, pagesOf } from './audit-query.js';
import { moment } from './dates.js';
import { Doors } from './doors.js';
import type { SubjectExport } from './export.js';
import { type ClockFault, clockFault, throttled } from './health.js';
import type { Backup } from './maintenance/backup.js';
import type { CheckReport } from './maintenance/check.js';
import type { Reindexed } from './maintenance/reindex.js';
import type { EngineOptions } from './model.js';
import type { UpdateItem, UpdateManyOptions, UpdateOutcome } from './records.js';
import type { Removal } from './remove.js';
import type { Acting, AuditQuery, Conditional, GalleryOptions, GalleryStats, LongJob } from './types.js';

export type { AuditQuery, GalleryOptions };

/**
 * Enrolled hands, and the decisions about them. Safe to call concurrently, and from several processes. What a
 * decision does not need is imported when it is first used, so that one from the shell starts quickly.
 */
export class Gallery {
  readonly apiKeys: ApiKeys;
  readonly attempts: Attempts;
  readonly doors: Doors;
  private opening?: Promise<DecisionContext>;
  private enroller?: Enroller;
  private searched = false;

  /** Use `openGallery`. */
  constructor(
    private readonly vault: Vault,
    private readonly options: EngineOptions,
  ) {
    this.apiKeys = new ApiKeys(vault.store);
    this.attempts = new Attempts(vault);
    this.doors = new Doors(vault, this.apiKeys);
  }

  /** Names the gallery in messages. Holds no password. */
  get label(): string {
    return this.vault.store.label;
  }

  /** The model is loaded when it is first needed. */
  async recogniser(): Promise<Recogniser> {
    return (await this.context()).recogniser;
  }

  /** Loads the model and the index now, and fails if they do not belong together. */
  async warmUp(): Promise<void> {
    await this.vault.state((await this.context()).model);
    await this.vault.store.prepareIndex();
  }

  /** Fails if a decision would: it makes a real write, and checks the key and the model. */
  readonly health = throttled(async () => this.vault.assertHealthy((await this.context()).model));

  async enroll(subject: string, image: Presentation | Capture, options: EnrolOptions = {}): Promise<Enrolment> {
    const given = checked('The options of enroll', OPTIONS.enroll, options);
    checked('The image', inputs.imageOrCapture, image);
    return (await (await this.enrolling()).prepare(subject, image, given))();
  }

  /** One outcome per item, in order. An item that is refused does not stop the others. */
  async enrollMany<Item extends BatchItem>(
    items: readonly Item[],
    options: BatchOptions = {},
  ): Promise<BatchOutcome<Item>[]> {
    const { progress, ...given } = checked('The options of enrollMany', OPTIONS.enrollMany, options);
    checked('The items of enrollMany', z.array(z.unknown()), items);
    const enroller = await this.enrolling();
    const prepare = async (item: Item): ReturnType<Enroller['prepare']> => {
      const { subject, image, ...own } = checked('An item', batchItem, item);
      const stated = Object.entries(own).filter(([, value]) => value !== undefined);
      const listed = stated.some(([field]) => field !== 'hand' && field !== 'details');
      return enroller.prepare(subject, image, { ...given, ...Object.fromEntries(stated), listed });
    };
    return enrolBatch(prepare, (await this.recogniser()).threads, items, progress);
  }

  /** `subject` is a card's number, or else a name. */
  async verify(subject: string, probe: inputs.Probe, options: VerifyOptions = {}): Promise<Verification> {
    const name = validName(subject);
    const given = checked('The options of verify', OPTIONS.verify, options);
    checked('The image', inputs.probe, probe);
    return verify(await this.context(), name, probe, given);
  }

  async identify(probe: inputs.Probe, options: IdentifyOptions = {}): Promise<Identification> {
    const given = checked('The options of identify', OPTIONS.identify, options);
    checked('The image', inputs.probe, probe);
    // A large index loads while the model does. If that fails, the search tries again and says why.
    if (!this.searched && (await this.vault.state()).hands > INDEX_REFERENCES) {
      this.vault.store.prepareIndex().catch(() => undefined);
    }
    this.searched = true;
    return identify(await this.context(), probe, given);
  }

  /** Whether this picture of an enrolled hand is mirrored or stretched. */
  async checkGeometry(image: ImageSource, options: Acting = {}): Promise<Geometry> {
    const { checkGeometry } = await import('../verify/geometry.js');
    return checkGeometry(await this.context(), checkedImage(image), actorOf('checkGeometry', options));
  }

  /** Quick at any size. */
  async stats(): Promise<GalleryStats> {
    const { subjects, hands, samples, model_id, model_name } = await this.vault.state();
    return { subjects, hands, samples, model: model_id && model_name ? { name: model_name, id: model_id } : null };
  }

  async list(query: SubjectQuery = {}): Promise<SubjectPage> {
    const { group, ...given } = checked('The options of list', OPTIONS.list, query);
    const groups = group === undefined ? [] : (await this.resolveGroups([group])).groups;
    if (groups.length > 1) throw new InputError('Give one group to list.');
    return listSubjects(this.vault, { ...given, group: groups.at(0) });
  }

  async subject(name: string): Promise<SubjectDetails> {
    return subjectDetails(this.vault, this.vault.store, normalName(name));
  }

  /** The name of whoever `verify` takes this card or name for. One that nobody has comes back as it is. */
  async nameOf(claim: string): Promise<string> {
    const { vault } = this;
    const name = normalName(claim);
    return (await vault.decrypting(undefined, () => findClaimed(vault, vault.store, name)))?.subject ?? name;
  }

  /** The groups that have members, by name. */
  groups(): Promise<GroupSummary[]> {
    return listGroups(this.vault.store);
  }

  /** The groups that someone means who types these: "Lab,staff" may be `lab` and `staff`. The `empty` have no member. */
  async resolveGroups(typed: readonly string[]): Promise<{ groups: string[]; empty: string[] }> {
    if (checked('The groups', typedGroups, typed).length === 0) return { groups: [], empty: [] };
    const groups = (await groupResolver(this.vault.store))(typed);
    const filled = await this.groups();
    return { groups, empty: groups.filter((name) => !filled.some(({ group }) => group === name)) };
  }

  /** One stored crop, for `samplePicture` or `sampleImage`, and its template. */
  async sample(subject: string, sampleId: number): Promise<Capture> {
    const { vault } = this;
    const { pseudonym } = await requireSubject(vault, vault.store, normalName(subject));
    const stored = await readSample(vault, { pseudonym, sampleId: checkedSampleId(sampleId) });
    const { model } = await this.context();
    await vault.state(model);
    const row = (await templateRows(vault.store, model.id, [pseudonym])).find((own) => own.sampleId === sampleId);
    if (!row) throw new UnknownSampleError(sampleId);
    return { ...stored, template: enrolledSample(vault, model.id, row).template };
  }

  /** Adds someone who has no hand yet. `force` allows a name that looks like another subject's. */
  async create(
    subject: string,
    record: SubjectChanges = {},
    options: Acting & { force?: boolean } = {},
  ): Promise<SubjectDetails> {
    const changes = checked('The record', OPTIONS.changes, record);
    const given = checked('The options of create', OPTIONS.create, options);
    return (await import('./records.js')).create(this.vault, validName(subject), changes, given);
  }

  /** `force` allows a name that looks like another subject's. */
  async rename(
    subject: string,
    name: string,
    options: Conditional & { force?: boolean } = {},
  ): Promise<SubjectDetails> {
    const given = checked('The options of rename', OPTIONS.rename, options);
    return (await import('./records.js')).rename(this.vault, normalName(subject), validName(name), given);
  }

  async update(subject: string, changes: SubjectChanges, options: Conditional = {}): Promise<SubjectDetails> {
    const given = checked('The changes', OPTIONS.changes, changes);
    const { update } = await import('./records.js');
    return update(this.vault, normalName(subject), given, conditionOf('update', options));
  }

  /** One outcome per item, in order. An item that is refused does not stop the others. */
  async updateMany<Item extends UpdateItem>(
    items: readonly Item[],
    options: UpdateManyOptions = {},
  ): Promise<UpdateOutcome<Item>[]> {
    const given = checked('The options of updateMany', OPTIONS.updateMany, options);
    checked('The items of updateMany', z.array(z.unknown()), items);
    const read = (item: Item): UpdateItem<number> => checked('An item', updateItem, item);
    return (await import('./records.js')).updateMany(this.vault, items, read, given);
  }

  async remove(subject: string, options: Conditional = {}): Promise<Removal> {
    return this.erase(subject, undefined, conditionOf('remove', options));
  }

  /** With their last sample, the subject goes too. */
  async removeSample(subject: string, sampleId: number, options: Conditional = {}): Promise<Removal> {
    return this.erase(subject, checkedSampleId(sampleId), conditionOf('removeSample', options));
  }

  async export(name: string, options: Acting = {}): Promise<SubjectExport> {
    return (await import('./export.js')).exportSubject(this.vault, normalName(name), actorOf('export', options));
  }

  async audit(query: AuditQuery = {}): Promise<AuditPage> {
    return readAudit(this.vault, await filterOf(this.vault, checked('The options of audit', OPTIONS.audit, query)));
  }

  /** All entries that pass the filter, a page at a time. A bad filter is refused before the first. */
  async auditPages(query: AuditQuery = {}): Promise<AsyncIterable<AuditEntry[]>> {
    return pagesOf(this.vault, await filterOf(this.vault, checked('The options of auditPages', OPTIONS.audit, query)));
  }

  /** The keys, and whoever else the audit trail has as an actor. */
  actors(): Promise<Actor[]> {
    return listActors(this.vault.store);
  }

  /** Null unless this machine's clock is well behind the audit trail. */
  clockFault(): Promise<ClockFault | null> {
    return clockFault(this.vault);
  }

  /** Takes the clock as right, although it is behind the audit trail. False if it is not behind. */
  async acceptClock(options: Acting = {}): Promise<boolean> {
    return acceptClock(this.vault, actorOf('acceptClock', options));
  }

  /** Deletes the audit trail's entries from before a moment or a day, and records that it did. */
  async pruneAudit(before: string | Date, options: Acting = {}): Promise<{ before: string; removed: number }> {
    const past = moment('first').refine((at) => at <= Date.now(), 'it lies in the future');
    const time = checked('The time to prune before', past, before);
    const removed = await pruneAudit(this.vault, time, actorOf('pruneAudit', options));
    return { before: new Date(time).toISOString(), removed };
  }

  /** Adds an application's own event to the audit trail. `subject` is stored as its pseudonym, if it is enrolled. */
  async record(event: Omit<AuditEvent, 'threshold' | 'tries'> & { readonly subject?: string }): Promise<void> {
    const { vault } = this;
    const { subject, ...given } = checked('The event', OPTIONS.record, event);
    const about = subject === undefined ? given : await findSubject(vault, vault.store, subject);
    const entry = { ...given, pseudonym: about?.pseudonym };
    await (entry.outcome === 'locked'
      ? recordRepeated(vault, { ...entry, outcome: 'locked' })
      : recordEvent(vault, entry));
  }

  /** Moves the gallery to the model and the calibration that it was opened with, which it then remembers. */
  async reindex(options: LongJob = {}): Promise<Reindexed> {
    const given = checked('The options of reindex', OPTIONS.longJob, options);
    return (await import('./maintenance/reindex.js')).reindex(await this.context(), given);
  }

  async check(options: LongJob = {}): Promise<CheckReport> {
    const { progress } = checked('The options of check', OPTIONS.longJob, options);
    return (await import('./maintenance/check.js')).checkForUse(this.vault, () => this.context(), progress);
  }

  /** A consistent copy in a new SQLite file, under the same key, which is not copied. */
  async backup(file: string, options: LongJob = {}): Promise<Backup> {
    const given = checked('The options of backup', OPTIONS.longJob, options);
    checked("The backup's file", z.string(), file);
    return (await import('./maintenance/backup.js')).backupGallery(this.vault, file, given);
  }

  async close(): Promise<void> {
    try {
      await this.vault.store.close();
    } finally {
      const context = await this.opening?.catch(() => undefined);
      if (!this.options.recogniser) await context?.recogniser.close();
    }
  }

  private context(): Promise<DecisionContext> {
    return (this.opening ??= import('./model.js')
      .then(({ openContext }) => openContext(this.vault, this.options))
      .catch((error: unknown) => {
        // The cause may pass, so the next call tries again.
        this.opening = undefined;
        throw error;
      }));
  }

  private async enrolling(): Promise<Enroller> {
    const [{ Enroller }, context] = await Promise.all([import('../enroll/enroller.js'), this.context()]);
    return (this.enroller ??= new Enroller(context));
  }

  private async erase(subject: string, sampleId: number | undefined, options: Conditional): Promise<Removal> {
    const erasure = { ...options, sampleId, context: () => this.context() };
    return (await import('./remove.js')).remove(this.vault, normalName(subject), erasure);
  }
}

/** For `experiments.ts`. The package does not export it. */
export const contextOf = (gallery: Gallery): Promise<DecisionContext> => gallery['context']();

function actorOf(call: string, options: Acting): string | undefined {
  return checked(`The options of ${call}`, OPTIONS.acting, options).actor;
}

function conditionOf(call: string, options: Conditional): Conditional {
  return checked(`The options of ${call}`, OPTIONS.conditional, options);
}

function checkedSampleId(sampleId: number): number {
  return checked("The sample's id", z.number().or(z.nan()), sampleId);
}

export async function openGallery(options: GalleryOptions): Promise<Gallery> {
  const given = checked('The options of openGallery', OPTIONS.openGallery, options);
  // A program that matches in threads keeps its own free, so that must not wait for the disk either.
  return new Gallery(await openVault({ ...given, threaded: Boolean(given.workers) }), given);
}
