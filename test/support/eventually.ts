import { expect } from 'vitest';

/** Waits for an expectation to hold, for long enough that a busy machine does not fail it. */
export const eventually = (read) => expect.poll(read, { timeout: 90_000 });
