import { execFile } from 'node:child_process';
import { packagePath } from '../../src/util/package.js';

export const CLI = packagePath('dist/app/cli/main.js');

/** Runs the built command line, and resolves whatever its exit code. */
export function veingraph(args, options = {}) {
  return new Promise((resolve) => {
    execFile(process.execPath, [CLI, ...args], { maxBuffer: 2 ** 28, ...options }, (error, stdout, stderr) => {
      const lines = () =>
        String(stdout)
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line));
      resolve({ code: error?.code ?? 0, stdout, stderr, lines, json: () => lines()[0] });
    });
  });
}
