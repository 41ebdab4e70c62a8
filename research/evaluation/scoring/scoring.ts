// Scores the pairs of experiments by any of the methods.
import pMap from 'p-map';
import { indexedPart } from '../../../db/crypto/index-vector.js';
import { sketchOf } from '../../../src/engine/template-codec.js';
import { startThreads, type Threads } from '../../../src/util/threads.js';
import type { BaselinePattern } from '../baseline/pattern.js';
import type * as BaselineTasks from '../baseline/worker.js';
import { withCohorts } from './cohorts.js';
import { concurrencyOf, type Extracted, Extractor } from './extraction.js';
import type { Measure } from '../metrics.js';
import { type ProjectedRecall, projectRecall } from '../figures/recall.js';
import type { ScoreSet } from '../scores/score-set.js';

/** Long enough that a message to a worker costs little beside the work, short enough to keep all of them busy. */
const BATCH_PAIRS: Record<Measure, number> = {
  full: 64,
  'maximum-curvature': 64,
  shortlist: 512,
  embedding: 4096,
  index: 4096,
};

/** Ten times the largest gallery that recall is projected to. */
const PROJECTION_IMPOSTORS = 1_000_000;

/** Embeddings are unit vectors. */
export function cosine(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += a[at] * b[at];
  return sum;
}

export class Scorer extends Extractor {
  private baseline?: Threads<typeof BaselineTasks>;
  /** All by the serial numbers of what was extracted. */
  private readonly sketches: Uint8Array[] = [];
  private readonly indexed: Float32Array[] = [];
  private readonly patterns: Promise<BaselinePattern[]>[] = [];
  private readonly remembered: Partial<Record<Measure, Float64Array[]>> = {};
  /** A cohort's few scores are always kept, since a search asks for them again. */
  private readonly rivals: Record<number, number>[] = [];

  /** The same pairs with their scores, which for the full matcher are after the cohort. A pair with a refused image has NaN. */
  async score(set: ScoreSet, method: Measure): Promise<ScoreSet> {
    const alone = await this.scoreAlone(set, method);
    return method === 'full' ? this.withCohorts(alone) : alone;
  }

  /** Pairs that score under `least` are left as they are, as a decision at that threshold leaves them. */
  withCohorts(set: ScoreSet, least = 0): Promise<ScoreSet> {
    return withCohorts(this, set, least);
  }

  /** With no cohort. */
  async scoreAlone(set: ScoreSet, method: Measure): Promise<ScoreSet> {
    const extractions = await this.extract(set);
    const scores = new Float64Array(set.length).fill(NaN);
    const referenceOf = (pair: number): Extracted => extractions[set.references[pair]] as Extracted;
    await this.inBatches(`Comparing (${method})`, set, BATCH_PAIRS[method], async (batch) => {
      const probe = extractions[set.probes[batch[0]]];
      if (!probe) return;
      const pairs = batch.filter(referenceOf);
      const found = await this.scoresOf(probe, pairs.map(referenceOf), method);
      for (const [at, pair] of pairs.entries()) scores[pair] = found[at];
    });
    return set.withScores(scores);
  }

  /** Works through the pairs on all threads, in runs of one probe, and tells the progress. */
  async inBatches(stage: string, set: ScoreSet, size: number, work: (pairs: number[]) => Promise<void>): Promise<void> {
    let done = 0;
    const run = (batch: number[]): Promise<void> =>
      work(batch).then(() => this.options.progress?.(stage, (done += batch.length), set.length));
    await pMap(set.batches(size), run, { concurrency: concurrencyOf(this.recogniser) });
  }

  /** The full matcher's score before the cohort, or NaN where none is remembered. */
  rememberedScore(probe: Extracted | null, reference: Extracted | null): number {
    if (!probe || !reference) return NaN;
    const known = this.options.remembers ? this.scoresKnownOf(probe, 'full') : this.rivals[probe.serial];
    return known?.[reference.serial] ?? NaN;
  }

  async rivalScoresOf(probe: Extracted, rivals: readonly Extracted[]): Promise<number[]> {
    const scores = await this.scoresOf(probe, rivals, 'full');
    for (const [at, { serial }] of rivals.entries()) (this.rivals[probe.serial] ??= {})[serial] = scores[at];
    return scores;
  }

  async projectRecall(set: ScoreSet, seed: number): Promise<ProjectedRecall[]> {
    const sample = set.sample(PROJECTION_IMPOSTORS, seed);
    return projectRecall(await this.score(sample, 'index'), await this.score(sample, 'shortlist'));
  }

  /** Leaves the recogniser open. */
  async close(): Promise<void> {
    await this.baseline?.close();
  }

  /** Compares only what is not remembered. */
  async scoresOf(probe: Extracted, references: readonly Extracted[], method: Measure): Promise<number[]> {
    const known = this.options.remembers ? this.scoresKnownOf(probe, method) : [];
    const missing = references.filter(({ serial }) => Number.isNaN(known[serial] ?? NaN));
    const found = missing.length > 0 ? await this.compare(probe, missing, method) : [];
    for (const [at, { serial }] of missing.entries()) known[serial] = found[at];
    return references.map(({ serial }) => known[serial]);
  }

  private scoresKnownOf({ serial }: Extracted, method: Measure): Float64Array {
    const rows = (this.remembered[method] ??= []);
    if (rows[serial]?.length !== this.count) {
      const longer = new Float64Array(this.count).fill(NaN);
      longer.set(rows[serial] ?? []);
      rows[serial] = longer;
    }
    return rows[serial];
  }

  private async compare(probe: Extracted, references: readonly Extracted[], method: Measure): Promise<number[]> {
    switch (method) {
      case 'embedding':
        return references.map(({ template }) => cosine(probe.template.embedding, template.embedding));
      case 'index': {
        const partOf = ({ serial, template }: Extracted): Float32Array =>
          (this.indexed[serial] ??= indexedPart(template.embedding));
        return references.map((reference) => cosine(partOf(probe), partOf(reference)));
      }
      case 'shortlist': {
        const sketches = references.map(({ serial, template }) => (this.sketches[serial] ??= sketchOf(template)));
        return this.recogniser.rank(probe.template, sketches);
      }
      case 'full': {
        const templates = references.map(({ template }) => template);
        return (await this.recogniser.compare(probe.template, templates)).map(({ score }) => score);
      }
      case 'maximum-curvature': {
        const threads = Math.max(1, this.recogniser.threads);
        const { run } = (this.baseline ??= startThreads('research/evaluation/baseline/worker', threads));
        const patternsOf = ({ serial, files }: Extracted): Promise<BaselinePattern[]> =>
          (this.patterns[serial] ??= Promise.all(files.map(({ sample }) => run('describe', sample as Uint8Array))));
        const [frames, ...samples] = await Promise.all([probe, ...references].map(patternsOf));
        return run('compare', frames, samples);
      }
    }
  }
}
