import { Piscina } from 'piscina';
import type { VeinPattern } from '../../src/graph/pattern.js';
import type { Template } from '../../src/engine/types.js';
import type { Matcher } from '../../src/engine/matcher.js';
import type { Model } from '../../src/engine/model-file.js';
import { answer, type Call, outcomeOf } from '../../src/util/threads.js';
import { type BatchPlan, makeBatch, type Material, type TrainingBatch } from './batches.js';
import { realPatterns, syntheticPattern } from './impostors.js';
import { realViews, syntheticViews } from './views.js';

/** Each pool is started with what its jobs need, which is too large to send with every call. */
export interface WorkerSetting {
  readonly material: Material;
  readonly model: Model;
}

const setting = Piscina.workerData as WorkerSetting;
let matcher: Promise<Matcher> | undefined;

const jobs = {
  realViews,
  syntheticViews,
  realPatterns,
  syntheticPattern,
  batch: (plan: BatchPlan, step: number): TrainingBatch => makeBatch(setting.material, plan, step),
  async template(pattern: VeinPattern): Promise<Template> {
    return (await openMatcher()).template(pattern);
  },
  async evidence(probe: Template, references: readonly Template[]): Promise<number[]> {
    const opened = await openMatcher();
    return references.map((reference) => opened.compare(probe, reference).evidence);
  },
};

function openMatcher(): Promise<Matcher> {
  return (matcher ??= import('../../src/engine/matcher.js').then((module) => module.Matcher.open(setting.model)));
}

export type TrainingJobs = typeof jobs;

export default (call: Call): unknown => outcomeOf(() => answer(jobs, call));
