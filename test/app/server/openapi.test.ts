import { beforeAll, expect, it } from 'vitest';
import { z } from 'zod';
import { darkImage, hand, scratchServers } from '../../support/service.js';

const start = scratchServers({ lasting: true });
let site, spec;

beforeAll(async () => {
  site = await start();
  spec = (await site.nobody.get('/openapi.json')).body;
});

it('declares each parameter of a path, and each operation once', () => {
  const operations = Object.entries(spec.paths).flatMap(([path, methods]) =>
    Object.values(methods).map((operation) => ({ path, ...operation })),
  );
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
  for (const { path, parameters } of operations) {
    const declared = parameters
      .filter((parameter) => parameter.in === 'path' && parameter.required)
      .map(({ name }) => `{${name}}`);
    expect(declared).toEqual(path.match(/\{\w+\}/g) ?? []);
  }
});

it('writes binary bodies as OpenAPI 3.1 does, and lists 500 and Retry-After', () => {
  expect(JSON.stringify(spec)).not.toContain('"binary"');
  const { requestBody, responses } = spec.paths['/v1/identify'].post;
  expect(requestBody.content['application/octet-stream']).toEqual({});
  expect(responses).toHaveProperty('500');
  for (const status of [429, 503]) expect(responses[status].headers).toHaveProperty('Retry-After');
});

it('states the bounds that requests are held to', async () => {
  const { schema } = spec.paths['/v1/subjects'].get.parameters.find(({ name }) => name === 'limit');
  expect(schema.type).toBe('integer');
  const status = async (limit) => (await site.admin.get(`/v1/subjects?limit=${limit}`)).status;
  const limits = [schema.minimum - 1, schema.minimum, schema.maximum, schema.maximum + 1];
  expect(await Promise.all(limits.map(status))).toEqual([400, 200, 200, 400]);
});

it('describes the answers that the server gives', async () => {
  const { admin, terminal, nobody } = site;
  const calls = [
    [admin, 'post', '/v1/subjects/{id}/samples', '', hand(1)],
    [admin, 'post', '/v1/subjects/{id}/samples', '', hand(1)],
    [admin, 'post', '/v1/subjects/{id}/samples', '', hand(2)],
    [admin, 'post', '/v1/subjects/{id}/verify', '?explain=true', hand(1, 1)],
    [terminal, 'post', '/v1/subjects/{id}/verify', '', hand(1, 1)],
    [admin, 'post', '/v1/identify', '', hand(1, 1)],
    [terminal, 'post', '/v1/identify', '', darkImage()],
    [admin, 'get', '/v1/subjects', ''],
    [admin, 'get', '/v1/subjects/{id}', ''],
    [admin, 'get', '/v1/audit', '?names=true'],
    [admin, 'get', '/v1/status', ''],
    [nobody, 'get', '/v1/status', ''],
  ];
  for (const [client, method, path, query, image] of calls) {
    const { status, headers, body } = await client.send(method, path.replace('{id}', 'subject-1') + query, image);
    const { schema } = spec.paths[path][method].responses[status].content[headers.get('content-type').split(';')[0]];
    expect(
      z.fromJSONSchema(schema.$ref ? spec.components.schemas.Problem : schema).safeParse(body).error,
    ).toBeUndefined();
  }
});
