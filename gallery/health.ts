import { setTimeout as sleep } from 'node:timers/promises';
import type { DecisionContext } from '../verify/hand-score.js';

/** A health check needs no key, and writes. This keeps a flood of them from taking the disk from decisions. */
const LEAST_INTERVAL_MS = 200;

/** Calls that overlap share one run of `probe`, and runs keep their distance. No answer is older than its run. */
export function throttled(probe: () => Promise<void>): () => Promise<void> {
  let underWay: Promise<void> | undefined;
  let nextAt = 0;
  const run = async (): Promise<void> => {
    const pause = nextAt - performance.now();
    if (pause > 0) await sleep(pause);
    nextAt = performance.now() + LEAST_INTERVAL_MS;
    await probe();
  };
  return () => (underWay ??= run().finally(() => (underWay = undefined)));
}

/** Fails if a decision could not be made and recorded now. */
export function checkHealth({ vault, model }: Pick<DecisionContext, 'vault' | 'model'>): Promise<void> {
  return vault.assertHealthy(model);
}
