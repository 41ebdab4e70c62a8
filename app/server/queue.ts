import { Problem } from './problems.js';

/** The queue drains in about this many seconds. */
const RETRY_SECONDS = 1;

const busy = (detail: string): Problem => new Problem('busy', detail, { retryAfter: RETRY_SECONDS });

interface Waiting {
  start(): void;
  refuse(problem: Problem): void;
}

/**
 * Bounds the work on images, and with it the memory that they hold. A request takes its place only once it has
 * arrived in full, so a slow upload keeps nobody else waiting. Each API key has a line of its own, and the lines take
 * turns, so one key's flood delays another key by one request and not by all.
 */
export class WorkQueue {
  /** In the order of their next turns. None is empty. */
  private readonly lines = new Map<string, Waiting[]>();
  private readonly uploads = new Map<string, number>();
  running = 0;

  constructor(
    private readonly concurrency: number,
    private readonly capacity: number,
  ) {}

  get waiting(): number {
    return [...this.lines.values()].flat().length;
  }

  /** For work that can be done without, and must never keep a decision waiting in line. */
  refuseIfWaiting(): void {
    if (this.waiting > 0) throw busy('Decisions are waiting, and go first.');
  }

  /** Lets `sender` upload, unless the result could not be queued or it has a queue's worth under way already. */
  async receive<T>(sender: string, upload: () => Promise<T>): Promise<T> {
    this.lineToShorten(sender);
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

  /** Runs each sender's jobs in the order of their arrival. */
  async run<T>(job: () => Promise<T>, sender: string): Promise<T> {
    this.lineToShorten(sender)?.pop()?.refuse(busy('This key has more than its share of a full queue.'));
    if (this.running < this.concurrency) this.running++;
    else {
      await new Promise<void>((start, refuse) => {
        this.lines.set(sender, [...(this.lines.get(sender) ?? []), { start, refuse }]);
      });
    }
    try {
      return await job();
    } finally {
      this.passOn(sender);
    }
  }

  private get places(): number {
    return this.concurrency + this.capacity;
  }

  /** Hands a finished job's place to the next line. The line of the sender who had it goes last. */
  private passOn(finished: string): void {
    this.sendToBack(finished);
    const [sender] = this.lines.keys();
    if (sender === undefined) this.running--;
    else {
      this.lines.get(sender)?.shift()?.start();
      this.sendToBack(sender);
    }
  }

  private sendToBack(sender: string): void {
    const line = this.lines.get(sender);
    this.lines.delete(sender);
    if (line?.length) this.lines.set(sender, line);
  }

  /** In a full queue, the longest line makes room for the sender. Throws if the sender's own would be as long. */
  private lineToShorten(sender: string): Waiting[] | undefined {
    if (this.running + this.waiting < this.places) return undefined;
    const [longest = []] = [...this.lines.values()].sort((a, b) => b.length - a.length);
    if (longest.length > 1 + (this.lines.get(sender)?.length ?? 0)) return longest;
    throw busy('The queue is full.');
  }
}
