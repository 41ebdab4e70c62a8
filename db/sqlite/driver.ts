/** better-sqlite3, in this thread or in one of its own. */
import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';
import Database from 'better-sqlite3';
import { messageOf } from '../../src/util/errors.js';
import { packagePath } from '../../src/util/package.js';
import { errorCode } from '../files.js';
import type { SqlValue } from '../store.js';

/** Errors carry SQLite's `code`. */
export interface Driver {
  query(text: string, values: SqlValue[]): unknown[] | Promise<unknown[]>;
  run(script: string): void | Promise<void>;
  close(): void | Promise<void>;
}

export type DriverRequest = { text: string; values: SqlValue[] } | { script: string } | 'close';
export type DriverAnswer = { rows?: unknown[] } | { code: string; message: string };

/** Lists of ids make statements of many lengths, so the cache needs a bound. */
const MAX_CACHED_STATEMENTS = 200;

/** Loads a native add-on. npm does not build one unless its install script is allowed. */
export function withAddOn<T>(load: () => T): T {
  try {
    return load();
  } catch (error) {
    if (!/Could not locate the bindings file|NODE_MODULE_VERSION/.test(messageOf(error))) throw error;
    throw new Error(
      'The native add-ons are not built for this Node.js. In the project that depends on veingraph, run ' +
        '"npm pkg set --json allowScripts.better-sqlite3=true allowScripts.hnswlib-node=true" and then ' +
        '"npm rebuild better-sqlite3 hnswlib-node". Install a global veingraph again with ' +
        '--allow-scripts=better-sqlite3,hnswlib-node.',
      { cause: error },
    );
  }
}

interface Prepared {
  readonly statement: Database.Statement;
  /** For each `?`, which value it stands for. */
  readonly places: readonly number[];
}

/** SQLite takes `$1` for a name, and looks names up one by one, which makes a statement with many values slow. */
function prepare(database: Database.Database, text: string): Prepared {
  const places: number[] = [];
  const statement = database.prepare(text.replace(/\$(\d+)/g, (_, number) => (places.push(number - 1), '?')));
  return { statement, places };
}

export function directDriver(file: string, readonly = false): Driver {
  const database = withAddOn(() => new Database(file, { fileMustExist: true, timeout: 0, readonly }));
  const statements = new Map<string, Prepared>();
  return {
    query(text, values) {
      if (statements.size >= MAX_CACHED_STATEMENTS) statements.clear();
      const prepared = statements.get(text) ?? prepare(database, text);
      statements.set(text, prepared);
      const { statement, places } = prepared;
      const bound = places.map((place) => values[place]);
      if (statement.reader) return statement.all(bound);
      statement.run(bound);
      return [];
    },
    run: (script) => void database.exec(script),
    close: () => void database.close(),
  };
}

/** Not a pool, which would replace a thread that died in a transaction, and commit the rest statement by statement. */
export function threadDriver(file: string): Driver {
  const module = pathToFileURL(packagePath('dist/db/sqlite/driver-thread.js'));
  const worker = new Worker(module, { workerData: file, execArgv: [] });
  const waiting: ((answer: DriverAnswer) => void)[] = [];
  let failure: DriverAnswer | undefined;
  const fail = (error: unknown): void => {
    failure ??= { code: errorCode(error) || 'SQLITE_IOERR', message: messageOf(error) };
    for (const settle of waiting.splice(0)) settle(failure);
  };
  worker.on('error', fail).on('exit', () => fail('its writer has stopped'));
  worker.on('message', (answer: DriverAnswer) => {
    waiting.shift()?.(answer);
    // An idle thread must not keep a program from ending.
    if (waiting.length === 0) worker.unref();
  });

  async function ask(request: DriverRequest): Promise<unknown[]> {
    const answer =
      failure ??
      (await new Promise<DriverAnswer>((resolve) => {
        worker.postMessage(request);
        worker.ref();
        waiting.push(resolve);
      }));
    if ('code' in answer) throw Object.assign(new Error(answer.message), { code: answer.code });
    return answer.rows ?? [];
  }
  return {
    query: (text, values) => ask({ text, values }),
    run: async (script) => void (await ask({ script })),
    async close() {
      if (!failure) await ask('close');
      await worker.terminate();
    },
  };
}
