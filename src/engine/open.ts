import { guarded, recogniserOptions } from './limits.js';
import { describeModel, loadModel, type Model } from './model-file.js';
import { checked } from '../util/arguments.js';
import type { Recogniser, RecogniserOptions } from './types.js';

async function pooledRecogniser(model: Model, workers: number): Promise<Recogniser> {
  const { startThreads } = await import('../util/threads.js');
  const { run, close } = startThreads<typeof import('./worker.js')>('src/engine/worker', workers, model);
  return {
    model: describeModel(model),
    scale: { knots: model.calibration.knots },
    threads: workers,
    extract: (presentation, options) => run('extract', presentation, options),
    capture: (presentation, options) => run('capture', presentation, options),
    guide: (image, options) => run('guide', image, options),
    restore: (sample) => run('restore', sample),
    fuse: (templates) => run('fuse', templates),
    rank: (probe, sketches) => run('rank', probe, sketches),
    compare: (probe, references) => run('compare', probe, references),
    close,
  };
}

export async function openRecogniser(options: RecogniserOptions = {}): Promise<Recogniser> {
  const { model, workers = 0 } = checked('The options of openRecogniser', recogniserOptions, options);
  return recogniserOf(await loadModel(model), workers);
}

export async function recogniserOf(loaded: Model, workers: number): Promise<Recogniser> {
  if (workers > 0) return guarded(await pooledRecogniser(loaded, workers));
  // Imported late, so that a program that works through threads never loads OpenCV or TensorFlow.js itself.
  return guarded(await (await import('./local.js')).localRecogniser(loaded));
}
