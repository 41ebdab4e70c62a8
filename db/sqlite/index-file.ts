/** The file that caches the HNSW graph. It is loaded only if the database holds its checksum. */
import { renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { OWNER_ONLY } from '../files.js';
import { type Sql, updateRows } from '../store.js';
import { BlockFile } from './block-file.js';
import { HnswLayout } from './hnsw-layout.js';
import { Hnsw, type Position } from './hnsw.js';
import { readRemovals } from './vectors.js';

interface FileRecord extends Position {
  readonly dimensions: number;
  readonly checksum: string;
  /** While the file has this stamp, nothing but veingraph has written to it. */
  readonly stamp: string;
}

function stampOf(file: string): string {
  const { ino, size, ctimeNs } = statSync(file, { bigint: true });
  return `${ino} ${size} ${ctimeNs}`;
}

async function readRecord(sql: Sql): Promise<FileRecord | undefined> {
  const [record] = await sql.query<FileRecord>(
    `SELECT dimensions, generation, file_checksum AS checksum, file_stamp AS stamp,
       file_last_reference AS lastReference, file_last_removal AS lastRemoval
     FROM index_state WHERE file_generation = generation`,
  );
  return record;
}

async function writeRecord(tx: Sql, file: string, checksum: number, position: Position): Promise<void> {
  await updateRows(tx, 'index_state', {
    file_checksum: String(checksum),
    file_stamp: stampOf(file),
    file_generation: position.generation,
    file_last_reference: position.lastReference,
    file_last_removal: position.lastRemoval,
  });
}

/** Null if the file is missing, damaged, of other vectors or another gallery, or was changed just now. */
export async function loadIndexFile(sql: Sql, file: string): Promise<Hnsw | null> {
  const record = await readRecord(sql);
  if (!record) return null;
  try {
    const checked = stampOf(file);
    const checksum = await BlockFile.use(file, 'r', (blocks) => blocks.checksum());
    if (String(checksum) !== record.checksum || stampOf(file) !== checked) return null;
    const graph = await Hnsw.read(file, record.dimensions, record);
    if (stampOf(file) === checked) return graph;
    graph.free();
    return null;
  } catch {
    return null;
  }
}

/**
 * Call within a write transaction, with the graph up to date, so that no vector is saved that another process has
 * just erased. Leaves the old file if there is no room for the new one.
 */
export async function saveIndexFile(tx: Sql, file: string, graph: Hnsw): Promise<void> {
  const partial = `${file}.tmp`;
  try {
    rmSync(partial, { force: true });
    // Made here, since hnswlib would make it readable to all.
    writeFileSync(partial, '', { mode: OWNER_ONLY, flag: 'wx' });
    await graph.write(partial);
    const checksum = await BlockFile.use(partial, 'r+', async (blocks) => {
      // Throws if the write ran out of room.
      await new HnswLayout(blocks).clearErased();
      // Synced now, or the next erasure would wait for all of it.
      await blocks.save();
      return blocks.checksum();
    });
    renameSync(partial, file);
    await writeRecord(tx, file, checksum, graph.position);
  } finally {
    rmSync(partial, { force: true });
  }
}

/** Call within a write transaction. Leaves no removed vector in the file; a file that cannot be trusted is deleted. */
export async function scrubIndexFile(tx: Sql, file: string): Promise<void> {
  rmSync(`${file}.tmp`, { force: true });
  const record = await readRecord(tx);
  const removals = record ? await readRemovals(tx, record.generation, record.lastRemoval) : [];
  const saved = removals.filter(({ reference_id }) => reference_id <= (record?.lastReference ?? 0));
  const checksum =
    record &&
    (await BlockFile.use(file, 'r+', async (blocks) => {
      if (stampOf(file) !== record.stamp && String(await blocks.checksum()) !== record.checksum) return undefined;
      if (saved.length === 0) return Number(record.checksum);
      await new HnswLayout(blocks).erase(saved.map(({ reference_id }) => reference_id));
      return Number(record.checksum) + (await blocks.save());
    }).catch(() => undefined));
  if (record && checksum !== undefined) {
    return writeRecord(tx, file, checksum, { ...record, lastRemoval: removals.at(-1)?.id ?? record.lastRemoval });
  }
  rmSync(file, { force: true });
  await tx.query('UPDATE index_state SET file_checksum = NULL, file_generation = NULL');
}
