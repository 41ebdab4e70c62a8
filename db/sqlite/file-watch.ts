import { statSync } from 'node:fs';
import { StoreUnavailableError } from '../errors.js';
import type { Sql } from '../store.js';
import { withConnection } from './connection.js';

const statOf = (file: string): ReturnType<typeof statSync> => statSync(file, { throwIfNoEntry: false });

async function identityOf(sql: Sql): Promise<string> {
  return (await sql.query<{ id: string }>('SELECT id FROM file_identity'))[0].id;
}

/** Notices that an open database was deleted, moved or overwritten. SQLite would go on writing to what nobody reads. */
export class FileWatch {
  private readonly inodes: string;
  private seen: { changedAt: number; size: number };

  /** Call once a connection has read the database, which makes its log. */
  static async start(file: string, sql: Sql): Promise<FileWatch> {
    return new FileWatch(file, await identityOf(sql));
  }

  private constructor(
    private readonly file: string,
    private readonly identity: string,
  ) {
    this.inodes = this.readInodes();
    this.seen = this.look();
  }

  async assertUnreplaced(): Promise<void> {
    if (this.readInodes() === this.inodes && (await this.isNotOverwritten())) return;
    throw new StoreUnavailableError(
      `${this.file} was replaced or removed while it was open, so nothing more is stored. Stop what uses it, and ` +
        'bring a backup back with "veingraph restore".',
    );
  }

  private readInodes(): string {
    return [this.file, `${this.file}-wal`].map((name) => statOf(name)?.ino).join();
  }

  private look(): FileWatch['seen'] {
    const { ctimeMs = 0, size = 0 } = statOf(this.file) ?? {};
    return { changedAt: Number(ctimeMs), size: Number(size) };
  }

  /** The file changes only at a checkpoint, and never shrinks. A new connection has no cached page to hide a change. */
  private async isNotOverwritten(): Promise<boolean> {
    const now = this.look();
    if (now.changedAt === this.seen.changedAt && now.size === this.seen.size) return true;
    if (now.size < this.seen.size) return false;
    const identity = await withConnection(this.file, { readonly: true }, identityOf).catch((error: unknown) => {
      if (error instanceof StoreUnavailableError) throw error;
    });
    if (identity === this.identity) this.seen = now;
    return identity === this.identity;
  }
}
