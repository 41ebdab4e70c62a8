import cliProgress from 'cli-progress';
import type { Progress } from '../../src/util/progress.js';

export const EXIT = { success: 0, noMatch: 1, error: 2, unusable: 3 } as const;

/** Shows control characters as escapes, so that a name or a path cannot drive the terminal. */
function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n]/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

/** Prints a result to stdout: `value` as one line of JSON under `--json`, or else `text`. */
export function print(options: { json?: boolean }, value: unknown, text: string): void {
  console.log(options.json ? JSON.stringify(value) : printable(text));
}

/** Prints to stderr what is not the result. */
export function note(text: string): void {
  // A progress bar may hold the line; it draws itself again below.
  if (process.stderr.isTTY) process.stderr.write('\r\x1b[K');
  console.error(printable(text));
}

/** Runs a job that reports progress, with one bar on stderr for each of its stages. */
export async function withProgress<T>(job: (progress: Progress) => Promise<T>): Promise<T> {
  const bar = new cliProgress.SingleBar({
    format: '{stage} {bar} {value}/{total}, {eta_formatted} left',
    formatTime: (seconds, ...style) =>
      Number.isFinite(Number(seconds)) ? cliProgress.Format.TimeFormat(seconds, ...style) : '?',
    barsize: 24,
    noTTYOutput: true,
    notTTYSchedule: 15_000,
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
