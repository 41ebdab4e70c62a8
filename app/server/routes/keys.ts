import { z } from 'zod';
import type { Gallery } from '../../../gallery/gallery.js';
import { createKey, revokeKey, updateKey, withEmptyGroups } from '../api-keys.js';
import { liftLock } from '../attempt-limits.js';
import { Problem } from '../problems.js';
import { route } from '../route.js';
import * as results from '../schemas/results.js';

const keyInput = z.strictObject({ keyId: z.string().describe("The key's id.") });

const label = z.string().describe('What the key is for. It is stored unencrypted.');
const groups = z.array(z.string()).describe('For a terminal: only members of these groups match. With none, everyone.');

async function known(gallery: Gallery, keyId: string): Promise<string> {
  if ((await gallery.apiKeys.list()).some(({ id }) => id === keyId)) return keyId;
  throw new Problem('not-found', 'There is no key with that id.');
}

export const keyRoutes = [
  route.get('/v1/keys', {
    operation: 'listKeys',
    summary: 'The API keys, without their secrets',
    result: results.keyList,
    async handle({ gallery, limits }) {
      const keys = (await withEmptyGroups(gallery, await gallery.apiKeys.list())).map(async (key) => ({
        ...key,
        lockedUntil: key.revokedAt ? null : await limits.lockedUntil({ key: key.id }),
      }));
      return { keys: await Promise.all(keys) };
    },
  }),
  route.post('/v1/keys', {
    operation: 'createKey',
    summary: 'Make a key for a terminal, a monitor or a reader, and show it once',
    body: z.strictObject({
      // A stolen admin key must not be able to make another that outlasts its revocation.
      role: z.enum(
        ['terminal', 'monitor', 'reader'],
        'Give "terminal", "monitor" or "reader". Only "veingraph keys create" makes admin keys.',
      ),
      label: label.optional(),
      groups: groups.optional(),
    }),
    status: 201,
    result: results.issuedKey,
    async handle({ gallery, caller, body: { role, ...more } }) {
      return (await withEmptyGroups(gallery, [await createKey(gallery, role, { ...more, actor: caller.id })]))[0];
    },
  }),
  route.patch('/v1/keys/{keyId}', {
    operation: 'updateKey',
    summary: "Change a key's groups or its label",
    input: keyInput,
    body: z.strictObject({ label: label.nullable(), groups }).partial(),
    result: results.apiKey,
    async handle({ gallery, caller, input, body }) {
      const changed = await updateKey(gallery, await known(gallery, input.keyId), { ...body, actor: caller.id });
      return (await withEmptyGroups(gallery, [changed]))[0];
    },
  }),
  route.delete('/v1/keys/{keyId}', {
    operation: 'revokeKey',
    summary: 'Refuse a key from now on',
    input: keyInput,
    handle: async ({ gallery, caller, input }) =>
      revokeKey(gallery, await known(gallery, input.keyId), { actor: caller.id }),
  }),
  route.delete('/v1/keys/{keyId}/lock', {
    operation: 'unlockKey',
    summary: "Forget a key's failed attempts and unusable captures",
    input: keyInput,
    handle: async ({ gallery, caller, input }) =>
      liftLock(gallery, { key: await known(gallery, input.keyId) }, caller.id),
  }),
];
