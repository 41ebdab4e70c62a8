import type { Refusal } from '../../../enroll/batch.js';
import { UnusableCaptureError } from '../../../src/util/errors.js';
import { EXIT } from '../output.js';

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
