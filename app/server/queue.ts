import { passingProblem, type Problem } from './problems.js';

/** The queue drains in about this many seconds. */
const RETRY_SECONDS = 1;

const busy = (detail: string): Problem => passingProblem('busy', detail, RETRY_SECONDS);

/**
 * Bounds the work on images, and with it the memory that they hold. A request takes its place only once it has
 * arrived in full, so a slow upload keeps nobody else waiting.
 */
export class WorkQueue {
  private active = 0;
  private readonly line: (() => void)[] = [];
  private readonly uploads = new Map<string, number>();

  constructor(
    private readonly concurrency: number,
    private readonly capacity: number,
  ) {}

  get running(): number {
    return this.active;
  }

  get waiting(): number {
    return this.line.length;
  }

  /** Lets `sender` upload, unless the result could not be queued or it has a queue's worth under way already. */
  async receive<T>(sender: string, upload: () => Promise<T>): Promise<T> {
    this.refuseIfFull();
    const underWay = this.uploads.get(sender) ?? 0;
    if (underWay >= this.concurrency + this.capacity) throw busy('This key has too many uploads under way.');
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
    if (this.active < this.concurrency) this.active++;
    else await new Promise<void>((start) => this.line.push(start));
    try {
      return await job();
    } finally {
      const next = this.line.shift();
      if (next) next();
      else this.active--;
    }
  }

  private refuseIfFull(): void {
    if (this.active + this.line.length >= this.concurrency + this.capacity) throw busy('The queue is full.');
  }
}
