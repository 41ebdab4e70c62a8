import { InputError } from './errors.js';

/** Explains why ffmpeg could not be started. */
export function ffmpegMissing(error: NodeJS.ErrnoException): Error {
  return new InputError(
    `ffmpeg cannot be run (${error.code}). Video needs ffmpeg 5.1 or later on the PATH. ` +
      'Install it with "sudo apt install ffmpeg" on Debian, Ubuntu and Raspberry Pi OS, or "brew install ffmpeg" on macOS.',
    { cause: error },
  );
}
