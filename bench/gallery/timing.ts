import { median, quantile } from 'simple-statistics';

/** In milliseconds. `cpuMs` counts every thread of the process, and neither the disk nor other programs. */
export interface Timed<T> {
  readonly ms: number;
  readonly cpuMs: number;
  readonly value: T;
}

export interface Times {
  readonly median: number;
  readonly cpuMedian: number;
  readonly percentile95: number;
  readonly longest: number;
}

export async function timed<T>(job: () => Promise<T>): Promise<Timed<T>> {
  const [start, cpu] = [performance.now(), process.cpuUsage()];
  const value = await job();
  const { user, system } = process.cpuUsage(cpu);
  return { ms: performance.now() - start, cpuMs: (user + system) / 1000, value };
}

/** One after the other. */
export async function timedEach<Item, T>(items: readonly Item[], job: (item: Item) => Promise<T>): Promise<Timed<T>[]> {
  const runs = [];
  for (const item of items) runs.push(await timed(() => job(item)));
  return runs;
}

export function timesOf(runs: readonly Timed<unknown>[]): Times {
  const times = runs.map(({ ms }) => ms);
  return {
    median: median(times),
    cpuMedian: median(runs.map(({ cpuMs }) => cpuMs)),
    percentile95: quantile(times, 0.95),
    longest: Math.max(...times),
  };
}
