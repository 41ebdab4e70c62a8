import { countRows, type Counts, type GalleryState, type Vault } from '../../db/vault.js';
import { InputError } from '../../src/util/errors.js';
import type { Progress } from '../../src/util/progress.js';
import { DamagedGalleryError, ModelMismatchError } from '../../db/errors.js';
import { type IdRange, idRanges, type Sql } from '../../db/store.js';
import { encryptedRows } from '../../db/tables/encrypted-columns.js';
import { referenceOf, referenceRowsBetween, subjectsLackingReferences, vectorOf } from '../../db/tables/references.js';
import type { DecisionContext } from '../../verify/hand-score.js';
import { clockFault } from '../health.js';

export interface CheckReport extends Counts {
  readonly ok: boolean;
  readonly problems: string[];
}

/** Machines may round the transform's last bit differently. */
const VECTOR_TOLERANCE = 1e-5;

/** Throws if it meets damage. */
type Test = () => unknown;

const REINDEX = 'Run "veingraph reindex".';

async function vectorTests(vault: Vault, sql: Sql, modelId: string, dimensions: number, ids: IdRange): Promise<Test[]> {
  const vectors = await vault.store.vectors(sql, ...ids);
  const stored = new Map(vectors.map(({ referenceId, vector }) => [referenceId, vector]));
  return (await referenceRowsBetween(sql, modelId, ids)).map((row) => () => {
    const found = stored.get(row.referenceId);
    const { vector } = vectorOf(vault.keys, referenceOf(vault, modelId, row), dimensions);
    if (found && vector.every((value, i) => Math.abs(value - found[i]) < VECTOR_TOLERANCE)) return;
    throw new DamagedGalleryError(`The vector of reference ${row.referenceId} is missing or wrong.`);
  });
}

async function checkCounts(sql: Sql, state: GalleryState): Promise<void> {
  const counted = await countRows(sql);
  for (const what of ['subjects', 'hands', 'samples'] as const) {
    if (counted[what] === state[what]) continue;
    throw new DamagedGalleryError(`The gallery should hold ${state[what]} ${what}, and holds ${counted[what]}.`);
  }
}

async function checkEveryHandIsSearched(sql: Sql, modelId: string): Promise<void> {
  const [first, ...others] = await subjectsLackingReferences(sql, modelId);
  if (first === undefined) return;
  const more = others.length > 0 ? `, and of ${others.length} more,` : '';
  throw new DamagedGalleryError(`A hand of subject #${first}${more} has no reference.`);
}

/** Decrypts every value, and compares every vector with its reference. The gallery stays in use meanwhile. */
export async function checkGallery(vault: Vault, progress?: Progress): Promise<CheckReport> {
  const problems = new Set<string>();
  /** Collects damage, where any other caller stops at the first. */
  async function run(tests: Test[], advice = ''): Promise<void> {
    for (const test of tests) {
      try {
        await test();
      } catch (error) {
        if (!(error instanceof DamagedGalleryError)) throw error;
        problems.add(error.message.endsWith(advice) ? error.message : `${error.message} ${advice}`);
      }
    }
  }
  const { subjects, hands, samples } = await vault.store.snapshot(async (sql) => {
    const state = await vault.state(undefined, sql);
    const steps = [
      () => checkCounts(sql, state),
      ...encryptedRows(state).map((rows) => async () => run(await rows.tests(sql, vault.keys), rows.column.remedy)),
    ];
    const { model_id: modelId, dimensions, last_reference } = state;
    // A gallery that awaits its reindex has no references yet.
    if (modelId !== null && dimensions !== null) {
      steps.push(() => run([() => checkEveryHandIsSearched(sql, modelId)], REINDEX));
      for (const range of idRanges(last_reference))
        steps.push(async () => run(await vectorTests(vault, sql, modelId, dimensions, range), REINDEX));
    }
    for (const [done, step] of steps.entries()) {
      await run([step]);
      progress?.('Checking', done + 1, steps.length);
    }
    return state;
  });
  await run([async () => (await vault.store.check()).forEach((problem) => problems.add(problem))]);
  return { ok: problems.size === 0, subjects, hands, samples, problems: [...problems] };
}

/** Why the gallery decides nothing until a reindex, if that is so. */
export async function reasonToReindex(
  vault: Vault,
  context: () => Promise<DecisionContext>,
): Promise<string | undefined> {
  try {
    await vault.state((await context()).model);
    return undefined;
  } catch (error) {
    if (error instanceof ModelMismatchError) return error.message;
    if (error instanceof InputError) return `${error.message} Run "veingraph reindex --model" with another model.`;
    // `checkGallery` reports a damaged model.
    if (error instanceof DamagedGalleryError) return undefined;
    throw error;
  }
}

/** `checkGallery`, and also whether this version can decide on the gallery as it is. */
export async function checkForUse(
  vault: Vault,
  context: () => Promise<DecisionContext>,
  progress?: Progress,
): Promise<CheckReport> {
  const report = await checkGallery(vault, progress);
  const reason = await reasonToReindex(vault, context);
  const problems = [reason ?? [], (await clockFault(vault))?.message ?? [], report.problems].flat();
  return { ...report, ok: problems.length === 0, problems };
}
