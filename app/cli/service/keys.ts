import { Command, Option } from 'commander';
import type { ApiKey } from '../../../db/tables/api-keys.js';
import type { Gallery } from '../../../gallery/gallery.js';
import { InputError } from '../../../src/util/errors.js';
import {
  createKey,
  refuseGroupsOf,
  revokeKey,
  type Role,
  ROLES,
  updateKey,
  withEmptyGroups,
} from '../../server/api-keys.js';
import { liftLock } from '../../server/attempt-limits.js';
import {
  ACTOR,
  galleryCommand,
  type GalleryFlags,
  groupOption,
  noteEmptyGroups,
  withGallery,
  withGalleryAs,
} from '../gallery/options.js';
import { note, oneLine, print } from '../output.js';

const ROLE_WIDTH = Math.max(...ROLES.map((role) => role.length));

function describeKey({ id, role, label, groups, createdAt, revokedAt }: ApiKey, empty: readonly string[] = []): string {
  const state = revokedAt ? `revoked ${revokedAt}` : `created ${createdAt}`;
  const limit =
    groups.length > 0 &&
    `(groups: ${groups.map((group) => (empty.includes(group) ? `${group} [no members]` : group)).join(', ')})`;
  return oneLine([id, role.padEnd(ROLE_WIDTH), state, label, limit].filter(Boolean).join('  '));
}

async function warned<Key extends ApiKey>(gallery: Gallery, key: Key): Promise<Key & { emptyGroups: string[] }> {
  const [described] = await withEmptyGroups(gallery, [key]);
  noteEmptyGroups(described.emptyGroups);
  return described;
}

async function create(flags: GalleryFlags & { role: Role; label?: string; group?: string[] }): Promise<void> {
  const { role, label, group: groups } = flags;
  refuseGroupsOf(role, groups);
  const issued = await withGalleryAs(flags, { create: true }, async (gallery) =>
    warned(gallery, await createKey(gallery, role, { label, groups, actor: ACTOR })),
  );
  note(`Made the ${issued.role} key ${issued.id}. It is shown only this once.`);
  print(flags, issued, issued.key);
}

async function list(flags: GalleryFlags): Promise<void> {
  const keys = await withGallery(flags, async (gallery) => withEmptyGroups(gallery, await gallery.apiKeys.list()));
  print(flags, keys, keys.map((key) => describeKey(key, key.emptyGroups)).join('\n') || 'There are no keys.');
}

async function update(id: string, flags: GalleryFlags & { label?: string; group?: string[] | false }): Promise<void> {
  const changes = { label: flags.label, groups: flags.group === false ? [] : flags.group, actor: ACTOR };
  const key = await withGallery(flags, async (gallery) => warned(gallery, await updateKey(gallery, id, changes)));
  print(flags, key, describeKey(key, key.emptyGroups));
}

async function revoke(id: string, flags: GalleryFlags): Promise<void> {
  const key = await withGallery(flags, (gallery) => revokeKey(gallery, id, { actor: ACTOR }));
  print(flags, key, describeKey(key));
}

async function unlock(subject: string | undefined, flags: GalleryFlags & { key?: string }): Promise<void> {
  const { key } = flags;
  if ((subject === undefined) === (key === undefined)) throw new InputError('Give either a subject or --key.');
  const target = key === undefined ? { subject: subject as string } : { key };
  const lifted = await withGallery(flags, (gallery) => liftLock(gallery, target, ACTOR));
  print(flags, { lifted }, lifted ? 'The failed attempts are forgotten.' : 'No failed attempts were on record.');
}

const CREATE_EXAMPLE = 'keys create --role terminal --label "front door"';

const roleOption = new Option(
  '--role <role>',
  'admin: everything; terminal: verify and identify; monitor: /metrics; reader: the audit trail',
);
const labelOption = new Option('--label <text>', 'what the key is for; stored unencrypted');

const keyCommands = [
  galleryCommand('create', 'make a key and show it once', CREATE_EXAMPLE)
    .with(roleOption.choices(ROLES).makeOptionMandatory(), labelOption)
    .with(groupOption('for a terminal: only members of this group match'))
    .action(create),
  galleryCommand('list', 'list the keys, without their secrets', 'keys list').action(list),
  galleryCommand('update <id>', "change a key's groups or its label", 'keys update 3f9a1c07be52 --group lab,staff')
    .with(labelOption, groupOption("a terminal key's groups from now on"))
    .option('--no-group', 'let everyone who is enrolled match')
    .action(update),
  galleryCommand('revoke <id>', 'refuse a key from now on, on every server', 'keys revoke 3f9a1c07be52').action(revoke),
];

export const commands = [
  keyCommands
    .reduce((keys, inner) => keys.addCommand(inner), new Command('keys'))
    .description('manage the API keys of the HTTP service')
    .addHelpText('after', `\nExample:\n  veingraph ${CREATE_EXAMPLE}`),
  galleryCommand(
    'unlock [subject]',
    'lift the lock that failed attempts have put on a name or a key',
    'unlock subject-17',
    'unlock --key 3f9a1c07be52',
  )
    .option('--key <id>', 'unlock this API key instead of a name')
    .action(unlock),
];
