import { describeModel, loadModel, type Model } from './model-file.js';
import { startThreads } from '../util/threads.js';
import type { Recogniser, RecogniserOptions } from './types.js';

function pooledRecogniser(model: Model, workers: number): Recogniser {
  const { jobs, close } = startThreads<Recogniser>('src/engine/worker', workers, model);
  const { extract, capture, restore, compare } = jobs;
  return {
    model: describeModel(model),
    threads: workers,
    // Callers such as `map` pass more arguments, which need not survive the way to a thread.
    extract: (image) => extract(image),
    capture: (image) => capture(image),
    restore: (sample) => restore(sample),
    compare,
    close,
  };
}

export async function openRecogniser({ model, workers = 0 }: RecogniserOptions = {}): Promise<Recogniser> {
  const loaded = await loadModel(model);
  if (workers > 0) return pooledRecogniser(loaded, workers);
  // Imported late, so that a program that works through threads never loads OpenCV or TensorFlow.js itself.
  return (await import('./local.js')).localRecogniser(loaded);
}
