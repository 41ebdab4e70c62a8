/**
 * Resolves when the process is asked to stop. Further signals are ignored, because npm passes on the one that the
 * terminal has sent already, and the stop is bounded in time anyway.
 */
export function stopSignal(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => resolve());
  });
}
