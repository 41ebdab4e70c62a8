import { setFlagsFromString } from 'node:v8';

/**
 * V8 optimises code that has run for a millisecond or so. In a process that makes one decision and exits, that
 * compiling takes a third of the time, and ends too late to pay. These ask for twenty times as much work first, which
 * the loops of a long job still reach at once.
 */
const LATE_OPTIMISING = [
  process.versions.node.startsWith('20.') ? '--interrupt-budget=1500000' : '--invocation-count-for-turbofan=60000',
  '--wasm-tiering-budget=250000000',
];

/** The young heap goes to its full size in one step, instead of being collected at every size on the way. */
const FEWER_COLLECTIONS = '--semi-space-growth-factor=16';

/** Call before the engine is loaded. It changes no result. */
export function tuneForShortRun(): void {
  for (const flag of [...LATE_OPTIMISING, FEWER_COLLECTIONS]) setFlagsFromString(flag);
}
