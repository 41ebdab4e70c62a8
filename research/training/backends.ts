/** The back ends of TensorFlow.js that training can run on. */
import { createRequire } from 'node:module';
import util from 'node:util';
import { tf, useWasm } from '../../src/network/tf.js';
import { InputError, messageOf } from '../../src/util/errors.js';
import type { Backend, BackendChoice } from './backend-names.js';

const require = createRequire(import.meta.url);

const NATIVE_PACKAGES = { gpu: '@tensorflow/tfjs-node-gpu', native: '@tensorflow/tfjs-node' } as const;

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
