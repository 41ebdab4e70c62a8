/**
 * Puts a backup in a gallery's place. A copy of the backup is checked and brought up to date first, so the gallery is
 * replaced in one step or not at all, and the backup itself is never changed.
 */
import { existsSync, mkdtempSync, realpathSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { oldKeyFile, parseKey, readKeyFile } from '../../db/crypto/key-file.js';
import { Keyring } from '../../db/crypto/keyring.js';
import { DamagedGalleryError, GalleryKeyError } from '../../db/errors.js';
import { isAddress, openStore } from '../../db/open-store.js';
import { type GalleryPlace, keyFileOf } from '../../db/open-vault.js';
import { copyDatabase } from '../../db/sqlite/open.js';
import type { Store } from '../../db/store.js';
import { recordEvents } from '../../db/tables/audit.js';
import {
  continueNumbers,
  type Knowledge,
  restrictAgain,
  revokeAgain,
  revokeAllKeys,
} from '../../db/tables/carry-over.js';
import { ownersOf, WHOLE_SUBJECT } from '../../db/tables/samples.js';
import { recordsOf } from '../../db/tables/subjects.js';
import { readState, Vault } from '../../db/vault.js';
import { checked } from '../../src/util/arguments.js';
import { InputError } from '../../src/util/errors.js';
import type { Progress } from '../../src/util/progress.js';
import { OPTIONS } from '../arguments.js';
import { type EngineOptions, openContext } from '../model.js';
import { remove } from '../remove.js';
import type { DecisionContext } from '../../verify/hand-score.js';
import { checkGallery } from './check.js';
import { encryptAnew } from './rekey.js';
import { claimTarget, type Target } from './restore-target.js';

/** The model is needed only where a sample is erased again from a hand that keeps others. */
export interface RestoreOptions extends GalleryPlace, EngineOptions {
  readonly backup: string;
  /** The key that the backup is under, if that is not the gallery's or one that `rekey` left beside it. */
  readonly backupKeyFile?: string;
  /** The file to keep the replaced gallery in. */
  readonly keep?: string;
  /** Do not keep the replaced gallery. */
  readonly discard?: boolean;
  readonly actor?: string;
  readonly progress?: Progress;
}

/** What was done again, in numbers of subjects, samples and API keys. */
interface Reapplied {
  readonly erasedSubjects: number;
  readonly erasedSamples: number;
  readonly revokedKeys: number;
  /** Subjects who stay suspended, keep an earlier end date, or stay out of a group. */
  readonly restricted: number;
}

export interface Restored extends Reapplied {
  readonly subjects: number;
  readonly hands: number;
  readonly samples: number;
  /** The backup is of an earlier version, and decides nothing until a reindex. */
  readonly needsReindex: boolean;
  /** Where the replaced gallery is now. */
  readonly kept: string | null;
  /** Why nothing could be learnt from the gallery that was replaced. All API keys were then revoked. */
  readonly unreadable: string | null;
}

/** The backup with its own key, and the key that the gallery is to be under. */
async function unlockBackup(
  store: Store,
  target: Target,
  options: RestoreOptions,
): Promise<{ vault: Vault; keys: Keyring }> {
  const state = await readState(store);
  if (!state || state.copying) throw new InputError(`${options.backup} is not a finished backup.`);
  const keyFile = keyFileOf(target, options);
  const key = keyFile ? readKeyFile(keyFile) : parseKey(options.key ?? '', 'The key given');
  if (!key)
    throw new GalleryKeyError(`The key file ${keyFile} is missing. Put it back, or say where it is with --key-file.`);
  const keys = new Keyring(key, state.id);
  if (keys.id === state.key_id) return { vault: new Vault(store, keys), keys };

  const earlierFile = options.backupKeyFile ?? (keyFile && oldKeyFile(keyFile, state.key_id));
  const earlier = earlierFile ? readKeyFile(earlierFile) : null;
  const own = earlier && new Keyring(earlier, state.id);
  if (own?.id === state.key_id) return { vault: new Vault(store, own), keys };
  throw new GalleryKeyError(`${options.backup} is under another key. Give that one with --backup-key-file.`);
}

async function eraseAgain(
  vault: Vault,
  { erasures }: Knowledge,
  options: RestoreOptions,
): Promise<Pick<Reapplied, 'erasedSubjects' | 'erasedSamples'>> {
  const before = await vault.state();
  let opened: DecisionContext | undefined;
  const context = async (): Promise<DecisionContext> => (opened ??= await openContext(vault, options));
  try {
    for (const { pseudonym, sample_id } of erasures) {
      const sampleId = sample_id === WHOLE_SUBJECT ? undefined : sample_id;
      const record = (await recordsOf(vault, [pseudonym])).get(pseudonym);
      const samples = await ownersOf(vault.store, [pseudonym]);
      if (record && samples.some((own) => sampleId === undefined || own.sampleId === sampleId)) {
        await remove(vault, record.subject, { sampleId, actor: options.actor, context });
      }
    }
  } finally {
    if (!options.recogniser) await opened?.recogniser.close();
  }
  const after = await vault.state();
  return { erasedSubjects: before.subjects - after.subjects, erasedSamples: before.samples - after.samples };
}

/** Checks the copy of the backup, and applies to it what the target knows. */
async function bringUpToDate(
  store: Store,
  target: Target,
  options: RestoreOptions,
): Promise<{ vault: Vault } & Omit<Restored, 'kept'>> {
  const { actor, progress } = options;
  const { vault: backup, keys } = await unlockBackup(store, target, options);
  const { problems } = await checkGallery(backup, progress);
  if (problems.length > 0) {
    throw new DamagedGalleryError(`${options.backup} is damaged, and nothing was restored. ${problems[0]}`);
  }
  if (keys.id !== backup.keys.id) await backup.change((tx, state) => encryptAnew(backup, tx, state, keys, progress));
  const vault = new Vault(store, keys);

  const present = await target.handOver(vault);
  const known = typeof present === 'string' ? undefined : present;
  const restrictions = await vault.change(async (tx, state) => {
    if (!known) return { revokedKeys: await revokeAllKeys(tx), restricted: 0 };
    await continueNumbers(tx, state, known);
    return { revokedKeys: await revokeAgain(tx, known), restricted: await restrictAgain(tx, known) };
  });
  const erased = known ? await eraseAgain(vault, known, options) : { erasedSubjects: 0, erasedSamples: 0 };
  const detail = known ? null : 'erasures unknown, all keys revoked';
  await store.write((tx) => recordEvents(tx, [{ action: 'restore', outcome: 'done', detail, actor }]));
  const { subjects, hands, samples, dimensions } = await vault.state();
  const needsReindex = samples > 0 && dimensions === null;
  const unreadable = typeof present === 'string' ? present : null;
  return { vault, subjects, hands, samples, ...erased, ...restrictions, needsReindex, unreadable };
}

export async function restoreGallery(given: RestoreOptions): Promise<Restored> {
  const options = checked('The options of restoreGallery', OPTIONS.restoreGallery, given);
  const { db, backup } = options;
  if (isAddress(backup)) throw new InputError('A backup is a file. For a database, use "veingraph copy".');
  if (!existsSync(backup) || !statSync(backup).isFile())
    throw new InputError(`There is no backup at ${path.resolve(backup)}.`);
  if (existsSync(db) && realpathSync(db) === realpathSync(backup))
    throw new InputError(`${backup} is the gallery itself.`);

  const target = await claimTarget(options);
  let folder: string | undefined;
  try {
    folder = mkdtempSync(path.join(target.folder ?? tmpdir(), '.veingraph-restore-'));
    const copy = path.join(folder, 'backup.db');
    await copyDatabase(realpathSync(backup), copy);
    const store = await openStore(copy, {}).catch((error: unknown) => {
      if (error instanceof Error) error.message = error.message.replaceAll(copy, backup);
      throw error;
    });
    try {
      const { vault, ...restored } = await bringUpToDate(store, target, options);
      return { ...restored, kept: await target.replaceWith(vault, copy) };
    } finally {
      await store.close();
    }
  } finally {
    await target.close();
    if (folder) rmSync(folder, { recursive: true, force: true });
  }
}
