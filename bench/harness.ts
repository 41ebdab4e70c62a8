/** What the benches of speed share. Some read /proc, and so need Linux. */
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { Command } from 'commander';
import pMap, { pMapSkip } from 'p-map';
import { quantile } from 'simple-statistics';
import { wholeNumber } from '../app/cli/options.js';
import { collectLessOften } from '../app/cli/v8-flags.js';
import { CALLS_PER_THREAD } from '../enroll/batch.js';
import type { Capture, ImageSource, Recogniser } from '../src/engine/types.js';
import { UnusableCaptureError } from '../src/util/errors.js';
import { packagePath } from '../src/util/package.js';

// The benches time what the commands, the server and the terminal run.
collectLessOften();

/** The command line's options, each a count or a text like its default. */
export function optionsOf<Options extends Record<string, number | string>>(defaults: Options): Options {
  const command = new Command();
  for (const [name, value] of Object.entries(defaults)) {
    const parse = typeof value === 'number' ? wholeNumber(1) : String;
    command.option<number | string>(`--${name} <value>`, '', parse, value);
  }
  return command.parse().opts<Options>();
}

/** It goes when the bench exits. */
export function scratchFolder(): string {
  const folder = mkdtempSync(path.join(tmpdir(), 'veingraph-bench-'));
  process.on('exit', () => rmSync(folder, { recursive: true }));
  return folder;
}

export const CLI = packagePath('dist/app/cli/main.js');

/** Runs the built command line, at most until the bench exits. */
export function startVeingraph(...args: string[]): ChildProcessWithoutNullStreams {
  const child = spawn(process.execPath, [CLI, ...args]);
  process.on('exit', () => child.kill());
  return child;
}

export const proc = (pid: unknown, file: string): string => readFileSync(`/proc/${pid}/${file}`, 'utf8');

/** A process's resident memory now, or at its peak. */
export function megabytesOf(pid: unknown, field: 'VmRSS' | 'VmHWM' = 'VmRSS'): number {
  return Math.round((1024 * Number(new RegExp(`${field}:\\s*(\\d+)`).exec(proc(pid, 'status'))?.[1])) / 1e6);
}

/** `cpuMs` counts every thread of this process, and neither the disk nor other programs. */
export interface Timed<T> {
  readonly ms: number;
  readonly cpuMs: number;
  readonly value: T;
}

export async function timed<T>(job: () => Promise<T>): Promise<Timed<T>> {
  const start = performance.now();
  const cpu = process.cpuUsage();
  const value = await job();
  const { user, system } = process.cpuUsage(cpu);
  return { ms: performance.now() - start, cpuMs: (user + system) / 1000, value };
}

export function timedEach<Item, T>(items: readonly Item[], job: (item: Item) => Promise<T>): Promise<Timed<T>[]> {
  return pMap(items, (item) => timed(() => job(item)), { concurrency: 1 });
}

/** The median, the 95th percentile and the longest of some times. */
export function timesOf(runs: readonly { readonly ms: number }[]): string {
  const times = runs.map(({ ms }) => ms);
  const [median, high, longest] = [0.5, 0.95, 1].map((share) => quantile(times, share).toFixed(0));
  return `${median} ms (95%: ${high}; longest: ${longest})`;
}

/** The items whose images are usable, each with its capture. */
export function captured<Item extends object>(
  recogniser: Recogniser,
  items: readonly Item[],
  imageOf: (item: Item) => ImageSource | Promise<ImageSource>,
): Promise<(Item & { capture: Capture })[]> {
  const withCapture = async (item: Item): Promise<(Item & { capture: Capture }) | typeof pMapSkip> =>
    recogniser.capture(await imageOf(item)).then(
      (capture) => ({ ...item, capture }),
      (error) => (error instanceof UnusableCaptureError ? pMapSkip : Promise.reject(error)),
    );
  return pMap(items, withCapture, { concurrency: recogniser.threads * CALLS_PER_THREAD }) as never;
}
