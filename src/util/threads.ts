/** Worker threads that run a module's named exports, with errors that keep their classes on the way back. */
import { pathToFileURL } from 'node:url';
import { Piscina } from 'piscina';
import { InputError, type RefusalReason, UnusableCaptureError } from './errors.js';
import { packagePath } from './package.js';

type Outcome<T> = { value: T } | { badInput: string } | { refused: RefusalReason; source?: string };

export type Task<Inputs extends unknown[], Result> = (inputs: Inputs) => Promise<Outcome<Result>>;

/** Wraps a function as a task that a worker module exports. */
export function task<Inputs extends unknown[], Result>(
  work: (...inputs: Inputs) => Result | Promise<Result>,
): Task<Inputs, Result> {
  return async (inputs) => {
    try {
      return { value: await work(...inputs) };
    } catch (error) {
      if (error instanceof UnusableCaptureError) return { refused: error.reason, source: error.source };
      if (error instanceof InputError) return { badInput: error.message };
      throw error;
    }
  };
}

/** Runs one of a module's tasks by its name. */
export type RunTask<Tasks> = <Name extends keyof Tasks & string>(
  name: Name,
  ...inputs: Tasks[Name] extends Task<infer Inputs, unknown> ? Inputs : never
) => Promise<Tasks[Name] extends (inputs: never) => Promise<Outcome<infer Result>> ? Result : never>;

export interface Threads<Tasks> {
  readonly run: RunTask<Tasks>;
  close(): Promise<void>;
}

/** `module` is the worker's path in the source tree, without its extension; threads always run the built file. */
export function startThreads<Tasks>(module: string, count: number, workerData?: unknown): Threads<Tasks> {
  const filename = pathToFileURL(packagePath('dist', `${module}.js`)).href;
  // Flags of the host program, such as --input-type or a loader, are not meant for these threads.
  const pool = new Piscina({ filename, minThreads: count, maxThreads: count, workerData, execArgv: [] });
  // A thread that dies while idle is replaced by the pool, and has no call to fail.
  pool.on('error', () => undefined);
  async function run(name: string, ...inputs: unknown[]): Promise<unknown> {
    const outcome = (await pool.run(inputs, { name })) as Outcome<unknown>;
    if ('refused' in outcome) throw new UnusableCaptureError(outcome.refused, outcome.source);
    if ('badInput' in outcome) throw new InputError(outcome.badInput);
    return outcome.value;
  }
  return { run: run as RunTask<Tasks>, close: () => pool.destroy() };
}
