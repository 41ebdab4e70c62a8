import type { Progress } from '../../src/util/progress.js';
import { printable, replaceHidden } from '../shared/display.js';

export { oneLine, scoreAndThreshold, scoreText } from '../shared/display.js';

export const EXIT = { success: 0, noMatch: 1, error: 2, unusable: 3 } as const;

/** JSON escapes only some of the characters that drive a terminal. With the others escaped too, it parses the same. */
function printableJson(value: unknown): string {
  const escapeUnit = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return replaceHidden(JSON.stringify(value), (character) => character.split('').map(escapeUnit).join(''));
}

/** Prints a result to stdout: `value` as one line of JSON under `--json`, or else `text`. */
export function print(options: { json?: boolean }, value: unknown, text: string): void {
  console.log(options.json ? printableJson(value) : printable(text));
}

/** Prints to stderr what is not the result. */
export function note(text: string): void {
  // A progress bar may hold the line; it draws itself again below.
  if (process.stderr.isTTY) process.stderr.write('\r\x1b[K');
  console.error(printable(text));
}

/** Runs a job that reports progress, with one bar for each of its stages if stderr is a terminal. */
export async function withProgress<T>(job: (progress: Progress) => Promise<T>): Promise<T> {
  const { default: cliProgress } = await import('cli-progress');
  const bar = new cliProgress.SingleBar({
    format: '{stage} {bar} {value}/{total}, {eta_formatted} left',
    formatTime: (seconds, ...style) =>
      Number.isFinite(Number(seconds)) ? cliProgress.Format.TimeFormat(seconds, ...style) : '?',
    barsize: 24,
    gracefulExit: false,
  });
  let shown: string | undefined;
  try {
    return await job((stage, done, total) => {
      if (stage !== shown) {
        bar.stop();
        bar.start(total, done, { stage });
        shown = stage;
      }
      bar.update(done);
    });
  } finally {
    bar.stop();
  }
}
