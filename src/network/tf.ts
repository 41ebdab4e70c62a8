/** TensorFlow.js and its back ends. */
import { createRequire } from 'node:module';
import util from 'node:util';
import type * as Core from '@tensorflow/tfjs-core';
import { InputError, messageOf } from '../util/errors.js';
import { watchErrorHandlers } from '../util/process-handlers.js';
import type { Backend, BackendChoice } from './backends.js';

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

const NATIVE_PACKAGES = { gpu: '@tensorflow/tfjs-node-gpu', native: '@tensorflow/tfjs-node' } as const;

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

/** Names the device that TensorFlow took: the GPU package too runs on the processor where it finds no usable card. */
async function useNative(choice: keyof typeof NATIVE_PACKAGES): Promise<Backend> {
  // tfjs-node still calls these two, which Node 23 removed.
  const legacy = util as unknown as Record<string, unknown>;
  legacy.isNullOrUndefined ??= (value: unknown): boolean => value === null || value === undefined;
  legacy.isArray ??= Array.isArray;
  try {
    require(NATIVE_PACKAGES[choice]);
    if (!(await tf.setBackend('tensorflow'))) throw new Error('TensorFlow did not start');
  } catch (error) {
    const cause = messageOf(error).split('\n')[0];
    throw new InputError(`The back end "${choice}" needs ${NATIVE_PACKAGES[choice]}, which did not load: ${cause}`);
  }
  return (tf.backend() as { isUsingGpuDevice?: boolean }).isUsingGpuDevice ? 'gpu' : 'native';
}

/** Switches to a back end with gradients, and names the one really in use. `auto` takes the fastest that loads. */
export async function useTrainingBackend(choice: BackendChoice = 'auto'): Promise<Backend> {
  // The core ships its gradients only as source for bundlers, which Node cannot import. The layers package has them built.
  require('@tensorflow/tfjs-layers');
  if (choice === 'gpu' || choice === 'native') return useNative(choice);
  for (const native of choice === 'auto' ? (['gpu', 'native'] as const) : []) {
    const backend = await useNative(native).catch(() => undefined);
    if (backend) return backend;
  }
  await useWasm();
  return 'wasm';
}
