import type { Hand } from '../../db/names.js';
import type { Counts } from '../../db/vault.js';
import type { Refusal } from '../../enroll/batch.js';
import { UnusableCaptureError } from '../../src/util/errors.js';
import type { Progress } from '../../src/util/progress.js';
import { oneLine, printable, replaceHidden } from '../shared/display.js';

export { oneLine, scoreAndThreshold, scoreText } from '../shared/display.js';

export const EXIT = { success: 0, noMatch: 1, error: 2, unusable: 3 } as const;

/** JSON escapes only some of the characters that drive a terminal. With the others escaped too, it parses the same. */
function printableJson(value: unknown): string {
  const escapeUnit = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return replaceHidden(JSON.stringify(value), (character) => character.split('').map(escapeUnit).join(''));
}

/** Several lines, of which any may be left out. */
type Lines = readonly (string | false | null | undefined)[];

/** Prints a result to stdout: `value` as one line of JSON under `--json`, or else `text`. */
export function print(options: { json?: boolean }, value: unknown, text: string | Lines): void {
  const lines = [text].flat().filter((line) => typeof line === 'string');
  console.log(options.json ? printableJson(value) : printable(lines.join('\n')));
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

export function who(subject: string, hand: Hand | null): string {
  return oneLine(hand ? `${subject}, ${hand} hand` : subject);
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function contents({ subjects, hands, samples }: Counts): string {
  return [counted(subjects, 'subject'), counted(hands, 'hand'), counted(samples, 'sample')].join(', ');
}

/** The fields that a refused image has in JSON, as those of a failed command. */
export function refusalFields({ reason, error }: Refusal): { error: string; reason: string; advice?: string } {
  return { error: error.message, reason, ...(error instanceof UnusableCaptureError && { advice: error.advice }) };
}

/** The engine's messages begin with the file's name already; the gallery's do not. */
export function refusalText(image: string, message: string): string {
  return message.includes(image) ? message : `${image}: ${message}`;
}

export function exitCodeOf({ error }: Refusal): number {
  return error instanceof UnusableCaptureError ? EXIT.unusable : EXIT.error;
}

/** One exit code for many images: success only if all succeeded, and else the gravest. */
export function gravest(codes: readonly number[]): number {
  return [EXIT.error, EXIT.unusable, EXIT.noMatch].find((code) => codes.includes(code)) ?? EXIT.success;
}
