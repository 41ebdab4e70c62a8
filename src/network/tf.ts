/** TensorFlow.js and the back end that matching runs on. */
import { createRequire } from 'node:module';
import type * as Core from '@tensorflow/tfjs-core';
import { watchErrorHandlers } from '../util/process-handlers.js';

const require = createRequire(import.meta.url);

// `require`, so that the back ends, which are CommonJS, meet this same instance under any loader or bundler.
export const tf = require('@tensorflow/tfjs-core') as typeof Core;

export type Tensor = Core.Tensor;

/** Runs work whose result holds no tensors, and frees all that it made. `tf.tidy` would search the result for some. */
export function scoped<T>(work: () => T): T {
  tf.engine().startScope();
  try {
    return work();
  } finally {
    tf.engine().endScope();
  }
}

let wasmLoaded: Promise<void> | undefined;

/** Switches to the wasm back end, on which all matching runs so that scores are the same everywhere. */
export async function useWasm(): Promise<void> {
  wasmLoaded ??= (async () => {
    require('@tensorflow/tfjs-backend-wasm');
    const removeNewHandlers = watchErrorHandlers();
    const starting = tf.setBackend('wasm');
    // It adds them a few promises later. Waiting for all of its start would catch the host's own handlers too.
    queueMicrotask(() => process.nextTick(removeNewHandlers));
    await starting;
  })();
  await wasmLoaded;
  if (tf.getBackend() !== 'wasm' && !(await tf.setBackend('wasm'))) throw new Error('The wasm back end did not start.');
}
