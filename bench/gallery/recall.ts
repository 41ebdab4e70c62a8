/** How much of the exact list of nearest embeddings the index finds. */
import { mean } from 'simple-statistics';
import { dot } from '../../db/crypto/rotation.js';
import type { Hand } from '../../db/names.js';
import { idRanges } from '../../db/store.js';
import { referenceRowsOf } from '../../db/tables/references.js';
import { findSubject } from '../../db/tables/subjects.js';
import type { Vault } from '../../db/vault.js';
import type { Template } from '../../src/engine/types.js';
import { INDEX_REFERENCES } from '../../verify/limits.js';
import { timedEach, timesOf } from './timing.js';

export interface Recall {
  /** The share of the exact `INDEX_REFERENCES` nearest that is in the list. */
  readonly ofExact: number;
  /** How many probes have their own hand in the list. */
  readonly mated: number;
  /** The median time of one look-up. */
  readonly ms: number;
}

export interface Recalls {
  readonly quick: Recall;
  readonly thorough: Recall;
  readonly matedInExact: number;
}

export interface MatedProbe {
  readonly template: Template;
  readonly subject: string;
  readonly hand: Hand | null;
}

/** The references by their similarity to each vector, most similar first, from one pass over the store. */
async function exactLists(vault: Vault, vectors: readonly Float32Array[]): Promise<number[][]> {
  const lists = vectors.map(() => [] as { id: number; similarity: number }[]);
  for (const range of idRanges((await vault.state()).last_reference)) {
    const stored = await vault.store.vectors(vault.store, ...range);
    for (const [probe, list] of lists.entries()) {
      const least = list.at(INDEX_REFERENCES - 1)?.similarity ?? -Infinity;
      for (const { referenceId: id, vector } of stored) {
        const similarity = dot(vectors[probe], vector);
        if (similarity > least) list.push({ id, similarity });
      }
      list.sort((a, b) => b.similarity - a.similarity).splice(INDEX_REFERENCES);
    }
  }
  return lists.map((list) => list.map(({ id }) => id));
}

async function ownReference(vault: Vault, { template, subject, hand }: MatedProbe): Promise<number | undefined> {
  const record = await findSubject(vault, vault.store, subject);
  const rows = await referenceRowsOf(vault.store, template.modelId, record ? [record.pseudonym] : []);
  return rows.find((row) => row.hand === hand)?.referenceId;
}

export async function measureRecall(vault: Vault, probes: readonly MatedProbe[]): Promise<Recalls> {
  const vectors = probes.map(({ template }) => vault.keys.rotate(template.modelId, template.embedding));
  const own = await Promise.all(probes.map((probe) => ownReference(vault, probe)));
  const mated = (lists: number[][]): number => lists.filter((ids, probe) => ids.some((id) => id === own[probe])).length;
  const exact = await exactLists(vault, vectors);
  const measure = async (thorough: boolean): Promise<Recall> => {
    const runs = await timedEach(vectors, (vector) => vault.store.nearest(vector, INDEX_REFERENCES, { thorough }));
    const lists = runs.map(({ value }) => value);
    return {
      ofExact: mean(exact.flatMap((ids, probe) => ids.map((id) => Number(lists[probe].includes(id))))),
      mated: mated(lists),
      ms: timesOf(runs).median,
    };
  };
  return { quick: await measure(false), thorough: await measure(true), matedInExact: mated(exact) };
}
