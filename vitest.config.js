import { defineConfig } from 'vitest/config';

/** Generous, because tests run the real pipeline and start real processes on machines as small as two cores. */
const TIMEOUT_MS = 180_000;

/** As the commands set it: see `app/cli/v8-flags.ts`. */
const execArgv = ['--heap-growing-percent=300'];

const project = (name, include) => ({
  test: { name, include, execArgv, testTimeout: TIMEOUT_MS, hookTimeout: TIMEOUT_MS },
});

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      project('core', ['test/**/*.test.ts', '!test/**/*.{slow,browser,postgres}.test.ts']),
      project('slow', ['test/**/*.slow.test.ts']),
      project('browser', ['test/**/*.browser.test.ts']),
      project('postgres', ['test/**/*.postgres.test.ts']),
    ],
  },
});
