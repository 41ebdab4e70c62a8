import { within } from '../time.js';

/** How long the terminal's end waits for commands and deliveries. */
const CLOSING_MS = 5000;

/** An output's jobs that are under way. They never wait for one another, since a match that waited would be late. */
export class PendingJobs {
  private readonly jobs = new Set<Promise<unknown>>();

  get size(): number {
    return this.jobs.size;
  }

  /** `job` must not reject. */
  add(job: Promise<unknown>): void {
    this.jobs.add(job);
    void job.finally(() => this.jobs.delete(job));
  }

  async drain(): Promise<void> {
    await within(CLOSING_MS, () => Promise.all(this.jobs)).catch(() => undefined);
  }
}
