import { Piscina } from 'piscina';
import type { VeinPattern } from '../../src/graph/pattern.js';
import type { Template } from '../../src/engine/types.js';
import type { Matcher } from '../../src/engine/matcher.js';
import type { Model } from '../../src/engine/model-file.js';
import { task } from '../../src/util/threads.js';
import { type BatchPlan, makeBatch, type Material } from './batches.js';
import * as impostors from './impostors.js';
import * as views from './views.js';

/** Each pool is started with what its jobs need, which is too large to send with every call. */
export interface WorkerSetting {
  readonly material: Material;
  readonly model: Model;
}

const setting = Piscina.workerData as WorkerSetting;
let matcher: Promise<Matcher> | undefined;

export const realViews = task(views.realViews);
export const syntheticViews = task(views.syntheticViews);
export const realPatterns = task(impostors.realPatterns);
export const syntheticPattern = task(impostors.syntheticPattern);
export const batch = task((plan: BatchPlan, step: number) => makeBatch(setting.material, plan, step));
export const template = task(async (pattern: VeinPattern) => (await openMatcher()).template(pattern));
export const evidence = task(async (probe: Template, references: readonly Template[]) => {
  const opened = await openMatcher();
  return references.map((reference) => opened.compare(probe, reference).evidence);
});

function openMatcher(): Promise<Matcher> {
  return (matcher ??= import('../../src/engine/matcher.js').then((module) => module.Matcher.open(setting.model)));
}
