import { availableParallelism } from 'node:os';
import pMap from 'p-map';
import type { Progress } from '../../src/util/progress.js';
import { type RunTask, startThreads } from '../../src/util/threads.js';
import type { WorkerSetting } from './worker.js';

type Tasks = typeof import('./worker.js');
export type Run = RunTask<Tasks>;

/** Each thread holds a copy of its setting, and more than this many outrun any back end. */
const MOST_THREADS = 8;

export const workerCount = (spare = 0): number => Math.max(1, Math.min(MOST_THREADS, availableParallelism() - spare));

export async function withWorkers<T>(
  setting: Partial<WorkerSetting>,
  count: number,
  work: (run: Run) => Promise<T>,
): Promise<T> {
  const threads = startThreads<Tasks>('research/training/worker', count, setting);
  try {
    return await work(threads.run);
  } finally {
    await threads.close();
  }
}

/** Maps items as one stage of progress, with enough calls under way to keep every thread busy. */
export function inStage<Item, Result>(
  stage: string,
  progress: Progress | undefined,
  items: readonly Item[],
  work: (item: Item, index: number) => Promise<Result>,
): Promise<Result[]> {
  let done = 0;
  const tracked = async (item: Item, index: number): Promise<Result> => {
    const result = await work(item, index);
    progress?.(stage, ++done, items.length);
    return result;
  };
  return pMap(items, tracked, { concurrency: 2 * workerCount() });
}

export const upTo = (count: number): number[] => [...Array(count).keys()];
