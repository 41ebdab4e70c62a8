import type { Progress } from '../../src/util/progress.js';
import { DamagedGalleryError } from '../../db/errors.js';
import { openName, openSample, type Sealed } from '../../db/crypto/encrypted.js';
import { idRanges, type Sql } from '../../db/store.js';
import type { GalleryState, Vault } from '../../db/vault.js';
import { sampleRows, templateRows, vectorOf } from '../../db/tables/rows.js';

export interface CheckReport {
  readonly ok: boolean;
  readonly subjects: number;
  readonly hands: number;
  readonly samples: number;
  readonly problems: string[];
}

/** Machines may round the transform's last bit differently. */
const VECTOR_TOLERANCE = 1e-5;

/** Collects damage, where any other caller stops at the first. */
class Findings {
  readonly problems = new Set<string>();

  async try(test: () => unknown, advice = ''): Promise<void> {
    try {
      await test();
    } catch (error) {
      if (!(error instanceof DamagedGalleryError)) throw error;
      this.problems.add(`${error.message} ${advice}`.trim());
    }
  }
}

async function checkNames(
  { keys }: Vault,
  sql: Sql,
  findings: Findings,
  [after, upTo]: [number, number],
): Promise<void> {
  const rows = await sql.query<{ id: number; tag: Uint8Array } & Sealed>(
    'SELECT id, tag, sealed FROM subjects WHERE id > $1 AND id <= $2',
    after,
    upTo,
  );
  for (const { id, tag, sealed } of rows) {
    await findings.try(() => {
      if (keys.tag('name', openName(keys, id, sealed)).equals(tag)) return;
      throw new DamagedGalleryError(`The stored name of subject #${id} was altered.`);
    }, 'Restore a backup.');
  }
}

async function checkSamples(
  { keys, store }: Vault,
  sql: Sql,
  findings: Findings,
  modelId: string,
  range: [number, number],
): Promise<void> {
  for (const row of await sampleRows(sql, ...range)) {
    await findings.try(() => openSample(keys, row), 'Restore a backup, or remove that sample.');
  }
  const stored = new Map((await store.vectors(sql, ...range)).map(({ sampleId, vector }) => [sampleId, vector]));
  for (const row of await templateRows(sql, modelId, ...range)) {
    await findings.try(() => {
      const found = stored.get(row.id);
      const { vector } = vectorOf(keys, modelId, row);
      if (found && vector.every((value, i) => Math.abs(value - found[i]) < VECTOR_TOLERANCE)) return;
      throw new DamagedGalleryError(`The vector of sample ${row.id} is missing or wrong.`);
    }, 'Run "veingraph reindex".');
  }
}

async function checkCounts(sql: Sql, state: GalleryState): Promise<void> {
  const [counted] = await sql.query<Pick<GalleryState, 'subjects' | 'hands' | 'samples'>>(
    `SELECT (SELECT count(*) FROM subjects) AS subjects, (SELECT count(*) FROM samples) AS samples,
       (SELECT count(*) FROM (SELECT DISTINCT subject_id, hand FROM samples) AS distinct_hands) AS hands`,
  );
  for (const what of ['subjects', 'hands', 'samples'] as const) {
    if (counted[what] === state[what]) continue;
    throw new DamagedGalleryError(`The gallery should hold ${state[what]} ${what}, and holds ${counted[what]}.`);
  }
}

/** Opens every sealed value, and compares every vector with its template. The gallery stays in use meanwhile. */
export async function checkGallery(vault: Vault, progress?: Progress): Promise<CheckReport> {
  const findings = new Findings();
  const { subjects, hands, samples } = await vault.store.snapshot(async (sql) => {
    const state = await vault.state(undefined, sql);
    await findings.try(() => checkCounts(sql, state));
    for (const range of idRanges(state.last_subject)) await findings.try(() => checkNames(vault, sql, findings, range));
    for (const range of idRanges(state.last_sample)) {
      await findings.try(() => checkSamples(vault, sql, findings, state.model_id ?? '', range));
      progress?.('Checking', range[1], state.last_sample);
    }
    return state;
  });
  await findings.try(async () => (await vault.store.check()).forEach((problem) => findings.problems.add(problem)));
  return { ok: findings.problems.size === 0, subjects, hands, samples, problems: [...findings.problems] };
}
