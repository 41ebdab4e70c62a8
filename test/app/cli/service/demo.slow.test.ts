import { readdirSync } from 'node:fs';
import { expect, it } from 'vitest';
import { scratchFolders } from '../../../support/data.js';
import { clientOf, serverProcesses } from '../../../support/service.js';

const scratch = scratchFolders();
const launch = serverProcesses();

it('serves captures that behave as labelled, and erases its gallery on exit', async () => {
  const folder = scratch();
  const demo = await launch(['demo', '--serve'], { TMPDIR: folder });
  expect(demo.console).toBe(`${demo.url}/#key=${demo.key}`);
  const admin = clientOf(demo.url, demo.key);
  const outcomes = {};
  for (const { id } of (await admin.get('/v1/status')).body.demo) {
    const capture = await fetch(`${demo.url}/v1/demo/captures/${id}`, {
      headers: { authorization: `Bearer ${demo.key}` },
    });
    const { status, body } = await admin.post('/v1/identify', capture.arrayBuffer());
    outcomes[id] = status === 200 ? body.match : status;
  }
  const enrolled = Object.fromEntries([1, 2, 3, 4, 5, 6].map((number) => [`subject-${number}`, `subject-${number}`]));
  expect(outcomes).toEqual({ ...enrolled, new: null, impostor: null, unusable: 422 });
  expect((await clientOf(demo.url).get('/v1/demo/captures/new')).status).toBe(401);

  expect(readdirSync(folder, { recursive: true }).filter((file) => /\.(db|key)$/.test(file))).toEqual([
    expect.stringMatching(/\.db$/),
  ]);
  expect(await demo.stop()).toBe(0);
  expect(readdirSync(folder)).toEqual([]);
});
