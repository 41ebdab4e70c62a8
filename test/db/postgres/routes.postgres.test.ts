import { randomUUID } from 'node:crypto';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { createKey } from '../../../app/server/api-keys.js';
import { startServer } from '../../../app/server/server.js';
import { DEFAULT_SETTINGS } from '../../../app/server/settings.js';
import { openRecogniser } from '../../../src/engine/open.js';
import { open, sqlitePlaces } from '../../support/gallery.js';
import { postgresPlaces } from '../../support/postgres.js';
import { clientOf, darkImage, formOf, hand } from '../../support/service.js';

const [newDatabase, newFile] = [postgresPlaces(), sqlitePlaces()];
const recogniser = await openRecogniser();
afterAll(() => recogniser.close());

/** Without what differs from run to run: times, the ids of loans, the ids and secrets of keys, and the versions of records. */
const steady = (text) =>
  text
    .replace(/\d{4}-\d\d-\d\d[T ][\d:.]+(Z|[+-][\d:]+)?/g, 'TIME')
    .replace(/vg_\w+|\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-|\b[0-9a-f]{12}\b/g, 'KEY')
    .replace(/"(retryAfter|version)":[^,}]+|\d+ (seconds|minutes)/g, '');

/** Works a site through every route. Gives the answers, and the operations of the API that it did not reach. */
async function dayAt(place) {
  const gallery = await open(place, { recogniser });
  const server = await startServer(gallery, { ...DEFAULT_SETTINGS, port: 0, logLevel: 'silent', subjectFailures: 2 });
  onTestFinished(() => server.close());
  const { key: admin } = await createKey(gallery, 'admin');
  const [answers, called] = [[], []];
  const ask = async (status, request, body?, key = admin) => {
    const [method, route] = request.split(' ');
    const sent = body?.constructor === Object ? JSON.stringify(body) : body;
    const answer = await clientOf(server.url, key).send(method, route, sent);
    expect(answer.status, `${request}: ${answer.text}`).toBe(status);
    called.push(request.split('?')[0]);
    if (route.startsWith('/v1/')) answers.push(steady(`${request} ${answer.text}`));
    return answer.body;
  };

  const ann = `/v1/subjects/${encodeURIComponent("Änn O'Lee; 50%")}`;
  await ask(201, `POST ${ann}/samples?hand=left`, hand(1));
  await ask(200, `POST ${ann}/samples?hand=left`, hand(1));
  await ask(201, `POST ${ann}/samples`, hand(1, 1));
  await ask(201, 'POST /v1/subjects/bob/samples', hand(2));
  await ask(409, 'POST /v1/subjects/double/samples', hand(2, 1));
  await ask(200, `PATCH ${ann}`, { groups: ['lab', 'Zoo'], details: { room: '4' }, until: '2099-01-01' });
  await ask(200, 'PATCH /v1/subjects/bob', { name: 'Bob' });
  const door = await ask(201, 'POST /v1/keys', { role: 'terminal', label: 'door', groups: ['lab'] });

  const burst = formOf({ image: [await hand(1, 1), await hand(1, 2)] });
  expect(await ask(200, 'POST /v1/identify', burst, door.key)).toMatchObject({ match: "Änn O'Lee; 50%" });
  expect(await ask(200, 'POST /v1/identify', hand(2, 1), door.key)).toMatchObject({ match: null });
  expect(await ask(200, 'POST /v1/identify', hand(2, 1))).toMatchObject({ match: 'Bob' });
  await ask(422, 'POST /v1/identify', darkImage(), door.key);
  for (const status of [200, 200, 429]) await ask(status, `POST ${ann}/verify`, hand(3), door.key);
  await ask(204, `DELETE ${ann}/lock`);
  expect(await ask(200, `POST ${ann}/verify`, hand(1, 2), door.key)).toMatchObject({ match: true });
  await ask(200, 'POST /v1/guide', hand(1), door.key);
  await ask(200, 'POST /v1/inspect', hand(1));
  await ask(200, 'POST /v1/compare', formOf({ reference: await hand(1), probe: await hand(1, 1) }));

  await ask(201, 'POST /v1/subjects', { name: 'Cy', cards: ['04A0'], starts: '2099-01-01' });
  await ask(204, 'POST /v1/clock/accept');
  await ask(200, 'POST /v1/aim', hand(1, 2));
  await ask(200, 'POST /v1/health', { name: 'lab', faults: [] }, door.key);
  const { loan } = await ask(201, `POST /v1/doors/${door.id}/loan`);
  const sendFrame = `POST /v1/loans/${loan}/frame?sender=${randomUUID()}`;
  await ask(204, sendFrame, hand(1), door.key);
  await ask(204, `DELETE /v1/loans/${loan}`);
  await ask(404, `GET /v1/loans/${loan}/frame`);
  for (const route of ['doors', 'audit/actors', 'subjects?struggling=true']) await ask(200, `GET /v1/${route}`);

  const lists = ['subjects', 'subjects?limit=1', 'subjects?search=ann&group=lab', 'groups', 'keys', 'status'];
  const trails = ['audit?names=true', 'audit?after=0&limit=3', 'audit?action=verify&since=2020-01-01', 'audit.csv'];
  for (const route of [...lists, ...trails]) await ask(200, `GET /v1/${route}`);
  for (const route of [ann, '/healthz', '/metrics']) await ask(200, `GET ${route}`);
  await ask(404, 'GET /v1/subjects/nobody');
  await ask(400, 'GET /v1/subjects?group=%00');

  await ask(200, `PATCH /v1/keys/${door.id}`, { groups: ['Zoo'] });
  await ask(204, `DELETE /v1/keys/${door.id}/lock`);
  await ask(204, `DELETE /v1/keys/${door.id}`);
  await ask(401, 'POST /v1/identify', hand(1), door.key);
  await ask(204, `DELETE ${ann}/samples/1`);
  await ask(204, 'DELETE /v1/subjects/Bob');
  expect(await ask(200, 'POST /v1/identify', hand(2, 1))).toMatchObject({ match: null });
  await ask(200, 'POST /v1/audit/prune', { before: '2020-01-01' });

  const { paths } = await ask(200, 'GET /openapi.json');
  const operations = Object.entries(paths).flatMap(([route, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${route}`),
  );
  const reaches = (operation) => (request) => new RegExp(`^${operation.replace(/\{\w+\}/g, '[^/]+')}$`).test(request);
  return { answers, unreached: operations.filter((operation) => !called.some(reaches(operation))) };
}

test('every HTTP route answers on PostgreSQL as it does on SQLite', async () => {
  const [onPostgres, onSqlite] = [await dayAt(await newDatabase()), await dayAt(newFile())];
  expect(onPostgres.unreached).toEqual([]);
  expect(onPostgres.answers).toEqual(onSqlite.answers);
});
