/** The folder in which a run keeps what it needs to resume. It holds vein maps, so it is the owner's alone. */
import { existsSync } from 'node:fs';
import { mkdir, readFile, rm } from 'node:fs/promises';
import path from 'node:path';
import { deserialize, serialize } from 'node:v8';
import writeFileAtomic from 'write-file-atomic';
import { InputError } from '../../src/util/errors.js';

export class Workspace {
  readonly folder: string;

  /** `run` describes everything that the result depends on: saved work of another run is never taken for this one's. */
  constructor(
    modelFile: string,
    private readonly run: string,
  ) {
    this.folder = `${modelFile}.training`;
  }

  async load<T>(name: string): Promise<T | undefined> {
    const file = path.join(this.folder, name);
    if (!existsSync(file)) return undefined;
    const saved = deserialize(await readFile(file)) as { run: string; value: T };
    if (saved.run === this.run) return saved.value;
    throw new InputError(
      `${this.folder} holds an unfinished run with other data or settings. Delete it, or choose another --out.`,
    );
  }

  async save<T>(name: string, value: T): Promise<T> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await writeFileAtomic(path.join(this.folder, name), serialize({ run: this.run, value }), { mode: 0o600 });
    return value;
  }

  /** What an earlier run saved under this name, or else what `make` gives, which is then saved. */
  async once<T>(name: string, make: () => Promise<T>): Promise<T> {
    return (await this.load<T>(name)) ?? this.save(name, await make());
  }

  remove(): Promise<void> {
    return rm(this.folder, { recursive: true, force: true });
  }
}
