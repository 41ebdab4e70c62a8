/**
 * Puts a backup in a gallery's place. A copy of the backup is checked and brought up to date first, so the gallery is
 * replaced in one step or not at all, and the backup itself is never changed.
 */
import { existsSync, realpathSync, statSync } from 'node:fs';
import path from 'node:path';
import { decryptName } from '../../db/crypto/encrypted.js';
import { oldKeyFile, readKeyFile } from '../../db/crypto/key-file.js';
import { Keyring, keyringIfFitting } from '../../db/crypto/keyring.js';
import { DamagedGalleryError, GalleryKeyError, unlessDamaged } from '../../db/errors.js';
import { fileOf, isAddress, openStore } from '../../db/open-store.js';
import { keyFileOf, readKey } from '../../db/open-vault.js';
import { copyDatabase } from '../../db/sqlite/database-files.js';
import type { Store } from '../../db/store.js';
import { recordEvent } from '../../db/tables/audit.js';
import { type CarriedOver, carryOver, type PresentAccess, withHandsLost } from '../../db/tables/carry-over.js';
import { ownersOf, WHOLE_SUBJECT } from '../../db/tables/samples.js';
import { recordsOf } from '../../db/tables/subjects.js';
import { makeWorkFolder, removeAbandonedCopies } from '../../db/temporary-copies.js';
import { type Counts, readState, Vault } from '../../db/vault.js';
import { checked } from '../../src/util/arguments.js';
import { InputError } from '../../src/util/errors.js';
import type { DecisionContext } from '../../verify/hand-score.js';
import { OPTIONS } from '../arguments.js';
import { openContext } from '../model.js';
import { type Erasure, remove } from '../remove.js';
import { checkGallery, reasonToReindex } from './check.js';
import { encryptAnew } from './rekey.js';
import type { RestoreOptions } from '../types.js';
import { claim, targetOf } from './restore-target.js';

export interface Restored extends Counts, CarriedOver {
  /** What was done again, in numbers of subjects and samples. */
  readonly erasedSubjects: number;
  readonly erasedSamples: number;
  /** Those who had a hand, and have none in the backup. A name that cannot be read is given as its number, "#2". */
  readonly mustEnrol: string[];
  /** The backup is of an earlier version or model, and decides nothing until a reindex. */
  readonly needsReindex: boolean;
  /** Where the replaced gallery is now. */
  readonly kept: string | null;
  /** With `forgetErasures`: why the gallery that was replaced could not be read. All API keys were then revoked. */
  readonly unreadable: string | null;
}

/** The copy of the backup, checked, and under the gallery's key. */
async function openBackup(store: Store, options: RestoreOptions): Promise<Vault> {
  const { progress } = options;
  const state = await readState(store);
  if (!state || state.copying) throw new InputError(`${options.backup} is not a finished backup.`);
  const keyFile = keyFileOf(options);
  const key = readKey(options);
  if (!key)
    throw new GalleryKeyError(`The key file ${keyFile} is missing. Put it back, or say where it is with --key-file.`);
  const keys = new Keyring(key, state.id);
  const earlierFile = options.backupKeyFile ?? (keyFile && oldKeyFile(keyFile, state.key_id));
  const own = keys.id === state.key_id ? keys : earlierFile && keyringIfFitting(readKeyFile(earlierFile), state);
  if (!own) throw new GalleryKeyError(`${options.backup} is under another key. Give that one with --backup-key-file.`);

  const vault = new Vault(store, own);
  const { problems } = await checkGallery(vault, progress);
  if (problems.length > 0) {
    throw new DamagedGalleryError(`${options.backup} is damaged, and nothing was restored. ${problems[0]}`);
  }
  if (keys.id !== vault.keys.id) await vault.change((tx, state) => encryptAnew(vault, tx, state, keys, progress));
  return new Vault(store, keys);
}

/** Applies to the copy of the backup what has happened since. `present` is a reason where that is not known. */
async function bringUpToDate(
  vault: Vault,
  present: PresentAccess | string,
  options: RestoreOptions,
): Promise<Omit<Restored, 'kept'>> {
  const { actor } = options;
  const known = typeof present === 'string' ? undefined : present;
  const unreadable = typeof present === 'string' ? present : null;
  const before = await vault.state();
  const restrictions = await vault.change((tx, state) => carryOver(tx, state, known));
  let opened: DecisionContext | undefined;
  const context = async (): Promise<DecisionContext> => (opened ??= await openContext(vault, options));
  try {
    for (const erasure of known?.erasures ?? []) await eraseAgain(vault, erasure, { actor, context });
    const detail = known ? null : 'erasures unknown, all keys revoked';
    await recordEvent(vault, { action: 'restore', outcome: 'done', detail, actor });
    const { subjects, hands, samples } = await vault.state();
    const erased = { erasedSubjects: before.subjects - subjects, erasedSamples: before.samples - samples };
    const needsReindex = (await reasonToReindex(vault, context)) !== undefined;
    const mustEnrol = known ? await namesWithoutHands(vault, known) : [];
    return { subjects, hands, samples, ...erased, ...restrictions, mustEnrol, needsReindex, unreadable };
  } finally {
    if (!options.recogniser) await opened?.recogniser.close();
  }
}

async function namesWithoutHands({ keys, store }: Vault, present: PresentAccess): Promise<string[]> {
  const names = (await withHandsLost(store, present)).map(
    async ({ id, encrypted }) => (await unlessDamaged(() => decryptName(keys, id, encrypted))) ?? `#${id}`,
  );
  return Promise.all(names);
}

async function eraseAgain(
  vault: Vault,
  { pseudonym, sample_id }: PresentAccess['erasures'][number],
  erasure: Erasure,
): Promise<void> {
  const sampleId = sample_id === WHOLE_SUBJECT ? undefined : sample_id;
  const record = (await recordsOf(vault, [{ pseudonym }])).get(pseudonym);
  const samples = await ownersOf(vault.store, [pseudonym]);
  if (record && (sampleId === undefined || samples.some((own) => own.sampleId === sampleId))) {
    // The sample was not their last when it was erased, although it may be in the backup.
    await remove(vault, record.subject, { ...erasure, sampleId, keepSubject: sampleId !== undefined });
  }
}

async function restoreFrom(copy: string, options: RestoreOptions): Promise<Restored> {
  await copyDatabase(realpathSync(options.backup), copy);
  // This copy is our own, so it may be migrated whatever it holds.
  const store = await openStore(copy, { admit: () => undefined }).catch((error: unknown) => {
    if (error instanceof Error) error.message = error.message.replaceAll(copy, options.backup);
    throw error;
  });
  const target = targetOf(options);
  try {
    const vault = await openBackup(store, options);
    const restored = await bringUpToDate(vault, await claim(target, vault, options), options);
    return { ...restored, kept: await target.replaceWith(store, copy) };
  } finally {
    await store.close().finally(() => target.close());
  }
}

export async function restoreGallery(given: RestoreOptions): Promise<Restored> {
  const options = checked('The options of restoreGallery', OPTIONS.restoreGallery, given);
  const { db, backup } = options;
  const file = fileOf(db);
  await removeAbandonedCopies(file, options.notify, fileOf(backup));
  if (isAddress(backup)) throw new InputError('A backup is a file. For a database, use "veingraph copy".');
  if (!existsSync(backup) || !statSync(backup).isFile())
    throw new InputError(`There is no backup at ${path.resolve(backup)}.`);
  if (file === realpathSync(backup)) throw new InputError(`${backup} is the gallery itself.`);
  if (file && existsSync(file) && !statSync(file).isFile())
    throw new InputError(`${db} is not a file, so it cannot be a gallery.`);
  if (file && !existsSync(path.dirname(file)))
    throw new InputError(`Cannot restore to ${db}: its folder does not exist.`);

  // Beside the gallery's file, so that a rename can put the copy in its place.
  const folder = await makeWorkFolder('restore', file && path.dirname(file));
  return restoreFrom(path.join(folder.path, 'backup.db'), options).finally(folder.remove);
}
