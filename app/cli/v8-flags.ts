/** How the commands tune V8. No flag changes a result, and the library sets none, since the process is not its own. */
import { setFlagsFromString } from 'node:v8';

/**
 * An image leaves megabytes of dead buffers beside a heap so small that V8 would collect it in full every few images,
 * which takes up to two fifths of the time. This lets a heap grow to four times its live size first.
 */
export const collectLessOften = (): void => setFlagsFromString('--heap-growing-percent=300');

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

/** Call before the engine is loaded. */
export function tuneForShortRun(): void {
  for (const flag of [...LATE_OPTIMISING, FEWER_COLLECTIONS]) setFlagsFromString(flag);
}
