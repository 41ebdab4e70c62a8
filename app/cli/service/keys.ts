import { type Command, Option } from 'commander';
import type { ApiKey } from '../../../db/tables/api-keys.js';
import { createKey, revokeKey } from '../../server/api-keys.js';
import { type Role, ROLES } from '../../server/roles.js';
import { addGalleryOptions, type GalleryFlags, withGallery } from '../gallery/options.js';
import { addCommand } from '../options.js';
import { note, print } from '../output.js';

const ROLE_WIDTH = Math.max(...ROLES.map((role) => role.length));

function describeKey({ id, role, label, createdAt, revokedAt }: ApiKey): string {
  const state = revokedAt ? `revoked ${revokedAt}` : `created ${createdAt}`;
  return [id, role.padEnd(ROLE_WIDTH), state, label ?? ''].join('  ').trimEnd();
}

async function create(flags: GalleryFlags & { role: Role; label?: string }): Promise<void> {
  const issued = await withGallery(flags, (gallery) => createKey(gallery, flags.role, flags.label), { create: true });
  note(`Made the ${issued.role} key ${issued.id}. It is shown only this once.`);
  print(flags, issued, issued.key);
}

async function list(flags: GalleryFlags): Promise<void> {
  const keys = await withGallery(flags, (gallery) => gallery.apiKeys.list());
  print(flags, keys, keys.map(describeKey).join('\n') || 'There are no keys.');
}

async function revoke(id: string, flags: GalleryFlags): Promise<void> {
  const key = await withGallery(flags, (gallery) => revokeKey(gallery, id));
  print(flags, key, describeKey(key));
}

export function addKeyCommands(program: Command): void {
  const keys = program
    .command('keys')
    .description('manage the API keys of the HTTP service')
    .addHelpText('after', '\nExample:\n  veingraph keys create --role terminal --label "front door"');
  const add = (usage: string, description: string, example: string): Command =>
    addGalleryOptions(addCommand(keys, usage, description, `keys ${example}`));

  const role = new Option('--role <role>', 'admin: everything; terminal: verify and identify; monitor: /metrics');
  add('create', 'make a key and show it once', 'create --role terminal --label "front door"')
    .addOption(role.choices(ROLES).makeOptionMandatory())
    .option('--label <text>', 'what the key is for; stored unencrypted')
    .action(create);
  add('list', 'list the keys, without their secrets', 'list').action(list);
  add('revoke <id>', 'refuse a key from now on, on every server', 'revoke 3f9a1c07be52').action(revoke);
}
