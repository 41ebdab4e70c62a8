import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { WorkQueue } from '../../../app/server/queue.js';

/** Sends jobs, named by their key's letter and a number, all at once. Gives the order of their starts. */
async function served(queue, jobs) {
  const [started, refused] = [[], []];
  const run = (name) => queue.run(() => (started.push(name), nextTurn()), name[0]).catch(() => refused.push(name));
  await Promise.all(jobs.split(' ').map(run));
  expect([queue.running, queue.waiting]).toEqual([0, 0]);
  return { started: started.join(' '), refused: refused.sort().join(' ') };
}

test('serves keys in turn, and each in its own order', async () => {
  expect(await served(new WorkQueue(1, 64), 'a1 a2 a3 a4 b1 b2 c1')).toEqual({
    started: 'a1 b1 c1 a2 b2 a3 a4',
    refused: '',
  });
});

test('gives another key its share of a queue that one key has filled', async () => {
  expect(await served(new WorkQueue(1, 4), 'a1 a2 a3 a4 a5 a6 b1 b2 b3')).toEqual({
    started: 'a1 b1 a2 b2 a3',
    refused: 'a4 a5 a6 b3',
  });
});

test('passes on the place of a job that fails', async () => {
  const queue = new WorkQueue(1, 1);
  const jobs = [queue.run(() => Promise.reject(new Error('failed')), 'a'), queue.run(async () => 'done', 'b')];
  expect(await Promise.allSettled(jobs)).toMatchObject([{ status: 'rejected' }, { value: 'done' }]);
});
