import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { ScoreSetBuilder } from '../../research/evaluation/scores/score-set.js';
import { Random } from '../../research/random.js';

/** Writes files, given by their paths inside `folder`, and returns the folder. A list gives empty files. */
export function writeTree(folder, files) {
  for (const [name, content] of Array.isArray(files) ? files.map((name) => [name, '']) : Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), content);
  }
  return folder;
}

/** Rows are [probe key, probe id, reference key, reference id, score]. */
export function scoreSet(rows, conditionOf = (key) => (void key, null)) {
  const builder = new ScoreSetBuilder();
  const places = new Map();
  const placeOf = (key, id) => {
    if (!places.has(key)) places.set(key, builder.addImage({ key, id, condition: conditionOf(key) }));
    return places.get(key);
  };
  for (const [probeKey, probeId, referenceKey, referenceId, score] of rows) {
    const reference = placeOf(referenceKey, referenceId);
    builder.addPair(placeOf(probeKey, probeId), reference, score);
  }
  return builder.build();
}

export const scoreCsv = (rows) =>
  ['probe_key,probe_subject_id,bio_ref_key,bio_ref_subject_id,score', ...rows.map((row) => row.join(','))].join('\n');

/**
 * Every probe against every reference, for both hands of each person. Impostor scores are standard normal, and
 * genuine ones `gap` higher. `truth` tells which hand an image really shows.
 */
export function generatedRows({ people = 12, shots = 2, gap = 10, seed = 1, truth = (image) => image.id } = {}) {
  const random = new Random('generated scores', seed);
  const ids = Array.from({ length: people }, (_, n) => [`subject-${n}/left`, `subject-${n}/right`]).flat();
  const [references, probes] = [1, 2].map((session) =>
    ids.flatMap((id) => Array.from({ length: shots }, (_, shot) => ({ id, session, key: `${id}/${session}-${shot}` }))),
  );
  return probes.flatMap((probe) =>
    references.map((reference) => {
      const score = random.normal() + (truth(probe) === truth(reference) ? gap : 0);
      return [probe.key, probe.id, reference.key, reference.id, score];
    }),
  );
}
