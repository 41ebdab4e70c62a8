/** Worker threads, with errors that keep their classes on the way back. */
import { pathToFileURL } from 'node:url';
import { Piscina } from 'piscina';
import { InputError, type RefusalReason, UnusableCaptureError } from './errors.js';
import { packagePath } from './package.js';

type Outcome<T> = { value: T } | { badInput: string } | { refused: RefusalReason; source?: string };

/** Wraps the work of a worker module's default export. */
export async function outcomeOf<T>(work: () => T | Promise<T>): Promise<Outcome<T>> {
  try {
    return { value: await work() };
  } catch (error) {
    if (error instanceof UnusableCaptureError) return { refused: error.reason, source: error.source };
    if (error instanceof InputError) return { badInput: error.message };
    throw error;
  }
}

/** The functions of `Jobs`, as calls that a worker answers. */
export type Remote<Jobs> = {
  [Name in keyof Jobs]: Jobs[Name] extends (...inputs: infer Inputs) => infer Result
    ? (...inputs: Inputs) => Promise<Awaited<Result>>
    : never;
};

export interface Call {
  readonly name: string;
  readonly inputs: unknown[];
}

export function answer(jobs: object, { name, inputs }: Call): unknown {
  return (jobs as Record<string, (...inputs: unknown[]) => unknown>)[name](...inputs);
}

export interface Threads<Jobs> {
  readonly jobs: Remote<Jobs>;
  close(): Promise<void>;
}

/** `module` is the worker's path in the source tree, without its extension; threads always run the built file. */
export function startThreads<Jobs>(module: string, count: number, workerData?: unknown): Threads<Jobs> {
  const filename = pathToFileURL(packagePath('dist', `${module}.js`)).href;
  // Flags of the host program, such as --input-type or a loader, are not meant for these threads.
  const pool = new Piscina({ filename, minThreads: count, maxThreads: count, workerData, execArgv: [] });
  // A thread that dies while idle is replaced by the pool, and has no call to fail.
  pool.on('error', () => undefined);
  async function call(name: string, inputs: unknown[]): Promise<unknown> {
    const outcome = (await pool.run({ name, inputs } satisfies Call)) as Outcome<unknown>;
    if ('refused' in outcome) throw new UnusableCaptureError(outcome.refused, outcome.source);
    if ('badInput' in outcome) throw new InputError(outcome.badInput);
    return outcome.value;
  }
  const jobs = new Proxy(
    {},
    {
      get:
        (_target, name: string) =>
        (...inputs: unknown[]) =>
          call(name, inputs),
    },
  );
  return { jobs: jobs as Remote<Jobs>, close: () => pool.destroy() };
}
