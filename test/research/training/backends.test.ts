import { execFileSync } from 'node:child_process';
import { pathToFileURL } from 'node:url';
import { describe, expect, it } from 'vitest';
import { packagePath } from '../../../src/util/package.js';

/** Chooses a back end in a new process, where each native package is `broken` or finds the device named. */
function choose(choice, packages) {
  const program = `
    import Module from 'node:module';
    const { tf } = await import('${pathToFileURL(packagePath('dist/src/network/tf.js'))}');
    const { useTrainingBackend } = await import('${pathToFileURL(packagePath('dist/research/training/backends.js'))}');
    const load = Module.prototype.require;
    Module.prototype.require = function (name) {
      const device = ${JSON.stringify(packages)}[name.replace('@tensorflow/', '')];
      if (device === undefined) return load.call(this, name);
      if (device === 'broken') throw new Error('The native addon can not be found');
      tf.registerBackend('tensorflow', () => Object.assign(new tf.KernelBackend(), { isUsingGpuDevice: device === 'card' }));
    };
    console.log(await useTrainingBackend('${choice}').catch((error) => error.message));`;
  return execFileSync(process.execPath, ['--input-type=module', '-e', program], { encoding: 'utf8' }).trim();
}

describe('the training back end', () => {
  it.each([
    ['gpu', { 'tfjs-node-gpu': 'card' }, /^gpu$/],
    ['gpu', { 'tfjs-node-gpu': 'processor' }, /^native$/],
    ['gpu', { 'tfjs-node-gpu': 'broken' }, /did not load: The native addon/],
    ['auto', { 'tfjs-node-gpu': 'broken', 'tfjs-node': 'processor' }, /^native$/],
    ['auto', { 'tfjs-node-gpu': 'broken', 'tfjs-node': 'broken' }, /^wasm$/],
  ])('%s with %o', (choice, packages, expected) => {
    expect(choose(choice, packages)).toMatch(expected);
  });
});
