import { Piscina } from 'piscina';
import { type Engine, openEngine } from '../../src/engine/local.js';
import type { StoredModel } from '../../src/engine/model-file.js';
import { type Task, task } from '../../src/util/threads.js';
import * as backgrounds from '../finder/backgrounds.js';
import * as cutouts from '../finder/cutouts.js';
import { type SceneMaterial, sceneBatch as drawScenes, type SceneShares } from '../finder/scenes.js';
import * as coverings from '../synthetic/coverings.js';
import * as mapping from '../veins/batches.js';
import { PLAIN_MAPPER } from '../veins/plain-map.js';
import * as sources from '../veins/sources.js';
import { type BatchPlan, makeBatch, type Material } from './batches.js';
import * as captures from './calibration/captures.js';
import * as views from './views.js';

/** Each pool is started with what its jobs need, which is too large to send with every call. */
export interface WorkerSetting {
  readonly material: Material;
  readonly model: StoredModel;
  /** Use the plain vein map in place of the model's mapper. */
  readonly plain: boolean;
  readonly scenes: SceneMaterial;
  readonly mapping: mapping.MapperMaterial;
}

const setting = Piscina.workerData as WorkerSetting;
let engine: Promise<Engine> | undefined;

const opened = (): Promise<Engine> => (engine ??= openEngine(setting.model, setting.plain ? PLAIN_MAPPER : undefined));

function withEngine<Inputs extends unknown[], Result>(
  work: (engine: Engine, ...inputs: Inputs) => Result | Promise<Result>,
): Task<Inputs, Result> {
  return task(async (...inputs: Inputs) => work(await opened(), ...inputs));
}

export const realCutout = task(cutouts.realCutout);
export const syntheticCutout = task(cutouts.syntheticCutout);
export const drawCoverings = task(coverings.drawCoverings);
export const drawnBackground = task(backgrounds.drawnBackground);
export const photographedBackgrounds = task(backgrounds.photographedBackgrounds);
export const sceneBatch = task((shares: SceneShares, scenes: number, seed: string, step: number) =>
  drawScenes(setting.scenes, shares, scenes, seed, step),
);

export const realSources = withEngine(sources.realSources);
export const syntheticSources = withEngine(sources.syntheticSources);
export const alignAll = withEngine(sources.alignAll);
export const mapperBatch = task((plan: mapping.MapperPlan, step: number) =>
  mapping.mapperBatch(setting.mapping, plan, step),
);
export const heldOutBatch = task((condition: mapping.Condition, groups: number, number: number) =>
  mapping.heldOutBatch(setting.mapping, condition, groups, number),
);

export const realViews = withEngine(views.realViews);
export const syntheticViews = withEngine(views.syntheticViews);
export const batch = task((plan: BatchPlan, step: number) => makeBatch(setting.material, plan, step));

export const realCaptures = withEngine(captures.realCaptures);
export const syntheticCaptures = withEngine(captures.syntheticCaptures);
export const measure = withEngine(captures.measure);
