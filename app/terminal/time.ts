import { setTimeout as sleep } from 'node:timers/promises';

/** Waits, and resolves with false as soon as `signal` is aborted. */
export function pauseUnless(signal: AbortSignal, ms: number): Promise<boolean> {
  return sleep(ms, true, { signal }).catch(() => false);
}

/** Rejects unless `job` ends in time and before `cancel`, and then aborts its signal. A late result is never returned. */
export async function within<T>(
  ms: number,
  job: (signal: AbortSignal) => Promise<T>,
  cancel?: AbortSignal,
): Promise<T> {
  const deadline = performance.now() + ms;
  const limit = new AbortController();
  const giveUp = (): void => limit.abort(new Error('No answer came in time.'));
  const givenUp = new Promise<never>((_, reject) => (limit.signal.onabort = () => reject(limit.signal.reason)));
  const timer = setTimeout(giveUp, ms);
  cancel?.addEventListener('abort', giveUp);
  try {
    const result = await Promise.race([givenUp, job(limit.signal)]);
    // After the process has been held up, a result can be handled before a timer that is long due.
    if (performance.now() > deadline) giveUp();
    limit.signal.throwIfAborted();
    return result;
  } finally {
    clearTimeout(timer);
    cancel?.removeEventListener('abort', giveUp);
  }
}
