import { z } from 'zod';
import { createKey, revokeKey } from '../api-keys.js';
import { liftLock } from '../attempt-limits.js';
import { Problem } from '../problems.js';
import { defineRoute, type Route } from '../route.js';
import * as results from '../schemas/results.js';
import type { Service } from '../service.js';

const keyInput = z.strictObject({ keyId: z.string().describe("The key's id.") });

export function keyRoutes({ gallery, limits }: Service): Route[] {
  async function known(keyId: string): Promise<string> {
    if ((await gallery.apiKeys.list()).some(({ id }) => id === keyId)) return keyId;
    throw new Problem('not-found', 'There is no key with that id.');
  }

  return [
    defineRoute({
      operation: 'listKeys',
      method: 'get',
      path: '/v1/keys',
      summary: 'The API keys, without their secrets',
      roles: ['admin'],
      input: z.strictObject({}),
      result: results.keyList,
      async handle() {
        const keys = (await gallery.apiKeys.list()).map(async (key) => ({
          ...key,
          lockedUntil: key.revokedAt ? null : await limits.lockedUntil({ key: key.id }),
        }));
        return { keys: await Promise.all(keys) };
      },
    }),
    defineRoute({
      operation: 'createKey',
      method: 'post',
      path: '/v1/keys',
      summary: 'Make a key for a terminal or a monitor, and show it once',
      roles: ['admin'],
      input: z.strictObject({}),
      body: z.strictObject({
        // A stolen admin key must not be able to make another that outlasts its revocation.
        role: z.enum(
          ['terminal', 'monitor'],
          'Give "terminal" or "monitor". Only "veingraph keys create" makes admin keys.',
        ),
        label: z.string().optional().describe('What the key is for. It is stored unencrypted.'),
        groups: z.array(z.string()).optional().describe('For a terminal: only members of these groups match.'),
      }),
      status: 201,
      result: results.issuedKey,
      handle: ({ caller, body: { role, ...more } }) => createKey(gallery, role, { ...more, actor: caller.id }),
    }),
    defineRoute({
      operation: 'revokeKey',
      method: 'delete',
      path: '/v1/keys/{keyId}',
      summary: 'Refuse a key from now on',
      roles: ['admin'],
      input: keyInput,
      status: 204,
      result: z.void(),
      problems: ['not-found'],
      async handle({ caller, input }) {
        await revokeKey(gallery, await known(input.keyId), { actor: caller.id });
      },
    }),
    defineRoute({
      operation: 'unlockKey',
      method: 'delete',
      path: '/v1/keys/{keyId}/lock',
      summary: "Forget a key's failed attempts and unusable captures",
      roles: ['admin'],
      input: keyInput,
      status: 204,
      result: z.void(),
      problems: ['not-found'],
      async handle({ caller, input }) {
        await liftLock(gallery, { key: await known(input.keyId) }, caller.id);
      },
    }),
  ];
}
