// Fused references and bursts, made from a dataset's single images.
import { groupBy } from '../../../src/util/group-by.js';
import { chunksOf } from '../../../db/store.js';
import { fileOf, identityOf } from '../../datasets/labels.js';
import { pairAcross, type Pairing } from '../../datasets/protocols.js';
import type { DatasetRow } from '../../datasets/types.js';
import { InputError } from '../../../src/util/errors.js';
import type { Grouping } from '../metrics.js';
import type { ScoredImage } from '../scores/score-set.js';

export type GroupedRow = DatasetRow & Pick<ScoredImage, 'group'>;

function joined(kind: 'frames' | 'samples', rows: readonly DatasetRow[]): GroupedRow {
  if (rows.length === 1) return rows[0];
  const group = { kind, paths: rows.map(({ path }) => path) };
  return { ...rows[0], key: rows.map(({ key }) => key).join(' + '), group };
}

/**
 * Each hand's first `samples` references become one. Its probes of one session and condition are taken `frames` at a
 * time. Where every image was to meet every other, a hand's first images are its references and the rest its probes.
 */
export function groupImages(
  { references, probes }: Pairing,
  { samples, frames = 1 }: { samples?: number; frames?: number },
): { pairing: Pairing; grouping: Grouping } {
  const enrolled =
    samples === undefined && references !== probes
      ? references.map((row) => [row])
      : [...groupBy(references, identityOf).values()].map((rows) => rows.slice(0, samples ?? 1));
  const taken = new Set(enrolled.flat().map(fileOf));
  const free = probes.filter((row) => !taken.has(fileOf(row)));
  const sittings = groupBy(free, (row) => JSON.stringify([identityOf(row), row.session, row.condition]));
  const bursts = [...sittings.values()]
    .flatMap((rows) => [...chunksOf(rows, frames)])
    .filter((rows) => rows.length === frames);
  if (bursts.length === 0) {
    throw new InputError(
      `No hand has ${frames} or more probe images of one session and condition. Lower --frames or --samples.`,
    );
  }
  return {
    pairing: pairAcross(
      enrolled.map((rows) => joined('samples', rows)),
      bursts.map((rows) => joined('frames', rows)),
    ),
    grouping: {
      samples: samples ?? 1,
      frames,
      shortReferences: enrolled.filter((rows) => rows.length < (samples ?? 1)).length,
      unusedProbes: free.length - frames * bursts.length,
    },
  };
}
