import { statSync } from 'node:fs';
import { StoreUnavailableError } from '../errors.js';
import type { Sql } from '../store.js';
import { withConnection } from './connection.js';

const statOf = (file: string): ReturnType<typeof statSync> => statSync(file, { throwIfNoEntry: false });

/** What the database says of itself. */
interface Contents {
  readonly identity: string;
  /** SQLite raises this at every `VACUUM`, which is the only way in which a gallery's file shrinks. */
  readonly schemaCookie: number;
  /** The size of the file once the log is moved into it. */
  readonly bytes: number;
}

async function contentsOf(sql: Sql): Promise<Contents> {
  const [contents] = await sql.query<Contents>(
    `SELECT id AS identity, schema_version AS schemaCookie, page_count * page_size AS bytes
     FROM file_identity, pragma_schema_version, pragma_page_count, pragma_page_size`,
  );
  return contents;
}

/** Notices that an open database was deleted, moved or overwritten. SQLite would go on writing to what nobody reads. */
export class FileWatch {
  private readonly inodes: string;
  private seen: { changedAt: number; size: number };

  /** Call once a connection has read the database, which makes its log. */
  static async start(file: string, sql: Sql): Promise<FileWatch> {
    return new FileWatch(file, await contentsOf(sql));
  }

  private constructor(
    private readonly file: string,
    private contents: Contents,
  ) {
    this.inodes = this.readInodes();
    this.seen = this.look();
  }

  async assertUnreplaced(): Promise<void> {
    if (this.readInodes() === this.inodes && (await this.isNotOverwritten())) return;
    throw new StoreUnavailableError(
      `${this.file} was replaced or removed while it was open, so nothing more is stored. Stop what uses it, and ` +
        'run "veingraph check". Restore a backup only if the gallery is missing or damaged.',
    );
  }

  private readInodes(): string {
    return [this.file, `${this.file}-wal`].map((name) => statOf(name)?.ino).join();
  }

  private look(): FileWatch['seen'] {
    const { ctimeMs = 0, size = 0 } = statOf(this.file) ?? {};
    return { changedAt: Number(ctimeMs), size: Number(size) };
  }

  /** The file changes only at a checkpoint. A new connection has no cached page to hide a change. */
  private async isNotOverwritten(): Promise<boolean> {
    const [before, now] = [this.contents, this.look()];
    if (now.changedAt === this.seen.changedAt && now.size === this.seen.size) return true;
    const contents = await withConnection(this.file, { readonly: true }, contentsOf).catch((error: unknown) => {
      if (error instanceof StoreUnavailableError) throw error;
    });
    if (contents?.identity !== before.identity) return false;
    // An earlier copy of this very file has its identity, but is smaller.
    const hasShrunk = now.size < Math.min(this.seen.size, before.bytes);
    if (hasShrunk && contents.schemaCookie <= before.schemaCookie) return false;
    [this.contents, this.seen] = [contents, now];
    return true;
  }
}
