/** The file that caches the HNSW graph. It is loaded only if the database holds its checksum. */
import { createHash } from 'node:crypto';
import { createReadStream, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { OWNER_ONLY } from '../files.js';
import type { Sql } from '../store.js';
import { Graph } from './hnsw.js';

interface FileRecord {
  readonly dimensions: number;
  readonly file_checksum: string;
  readonly file_generation: number;
  readonly file_last_sample: number;
  readonly file_last_removal: number;
}

const READ_BYTES = 2 ** 20;

async function checksumOf(file: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(file, { highWaterMark: READ_BYTES })) hash.update(chunk as Buffer);
  return hash.digest('hex');
}

/** Null if the file is missing, damaged, of other vectors or another gallery, or was replaced just now. */
export async function loadIndexFile(sql: Sql, file: string): Promise<Graph | null> {
  const [record] = await sql.query<FileRecord>('SELECT * FROM index_state WHERE file_generation = generation');
  if (!record) return null;
  const identity = (): string => {
    const { ino, size, ctimeMs } = statSync(file);
    return `${ino} ${size} ${ctimeMs}`;
  };
  try {
    const checked = identity();
    if ((await checksumOf(file)) !== record.file_checksum || identity() !== checked) return null;
    const graph = await Graph.read(file, record.dimensions, {
      generation: record.file_generation,
      lastSample: record.file_last_sample,
      lastRemoval: record.file_last_removal,
    });
    if (identity() === checked) return graph;
    graph.free();
    return null;
  } catch {
    return null;
  }
}

/**
 * Call within a write transaction, with the graph up to date, so that no vector is saved that another process has
 * just erased. Returns false, leaving the old file, if there is no room for the new one.
 */
export async function saveIndexFile(tx: Sql, file: string, graph: Graph, dimensions: number): Promise<boolean> {
  const partial = `${file}.tmp`;
  let checksum: string;
  try {
    rmSync(partial, { force: true });
    // Made here, since hnswlib would make it readable to all.
    writeFileSync(partial, '', { mode: OWNER_ONLY, flag: 'wx' });
    await graph.write(partial);
    await assertWhole(partial, graph, dimensions);
    checksum = await checksumOf(partial);
    renameSync(partial, file);
  } catch {
    rmSync(partial, { force: true });
    return false;
  }
  await tx.query(
    'UPDATE index_state SET file_checksum = $1, file_generation = $2, file_last_sample = $3, file_last_removal = $4',
    checksum,
    graph.position.generation,
    graph.position.lastSample,
    graph.position.lastRemoval,
  );
  return true;
}

/** A write that ran out of room leaves a sound beginning, which hnswlib refuses for its length. */
async function assertWhole(file: string, graph: Graph, dimensions: number): Promise<void> {
  if (statSync(file).size < graph.nodes * dimensions * Float32Array.BYTES_PER_ELEMENT + 1) throw new Error('cut short');
  (await Graph.read(file, dimensions, graph.position)).free();
}

export async function deleteIndexFile(tx: Sql, file: string): Promise<void> {
  for (const name of [file, `${file}.tmp`]) rmSync(name, { force: true });
  await tx.query('UPDATE index_state SET file_checksum = NULL, file_generation = NULL');
}
