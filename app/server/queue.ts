import pLimit, { type LimitFunction } from 'p-limit';
import { passingProblem, type Problem } from './problems.js';

/** The queue drains in about this many seconds. */
const RETRY_SECONDS = 1;

const busy = (detail: string): Problem => passingProblem('busy', detail, RETRY_SECONDS);

/**
 * Bounds the work on images, and with it the memory that they hold. A request takes its place only once it has
 * arrived in full, so a slow upload keeps nobody else waiting.
 */
export class WorkQueue {
  private readonly limit: LimitFunction;
  private readonly uploads = new Map<string, number>();

  constructor(
    concurrency: number,
    private readonly capacity: number,
  ) {
    this.limit = pLimit(concurrency);
  }

  get running(): number {
    return this.limit.activeCount;
  }

  get waiting(): number {
    return this.limit.pendingCount;
  }

  /** For work that can be done without, and must never keep a decision waiting in line. */
  refuseIfWaiting(): void {
    if (this.waiting > 0) throw busy('Decisions are waiting, and go first.');
  }

  /** Lets `sender` upload, unless the result could not be queued or it has a queue's worth under way already. */
  async receive<T>(sender: string, upload: () => Promise<T>): Promise<T> {
    this.refuseIfFull();
    const underWay = this.uploads.get(sender) ?? 0;
    if (underWay >= this.places) throw busy('This key has too many uploads under way.');
    this.uploads.set(sender, underWay + 1);
    try {
      return await upload();
    } finally {
      const left = (this.uploads.get(sender) ?? 1) - 1;
      if (left > 0) this.uploads.set(sender, left);
      else this.uploads.delete(sender);
    }
  }

  /** Runs jobs in the order of their arrival. */
  async run<T>(job: () => Promise<T>): Promise<T> {
    this.refuseIfFull();
    return this.limit(job);
  }

  private get places(): number {
    return this.limit.concurrency + this.capacity;
  }

  private refuseIfFull(): void {
    if (this.running + this.waiting >= this.places) throw busy('The queue is full.');
  }
}
