import type { Recogniser } from '../../src/engine/types.js';
import type { Gallery } from '../../gallery/gallery.js';
import type { AttemptLimits } from './attempt-limits.js';
import type { Loans } from './loans.js';
import type { ServerMetrics } from './metrics.js';
import type { WorkQueue } from './queue.js';
import type { DemoCapture } from './schemas/results.js';
import type { ServerSettings } from './settings.js';

/** A synthetic hand that the console offers. */
export interface DemoHand extends DemoCapture {
  /** A new capture of it, as a PNG. */
  capture(): Promise<Uint8Array>;
}

/** What the routes work with. All that outlasts a request, loans apart, is in the gallery, so any server can answer. */
export interface Service {
  readonly gallery: Gallery;
  readonly recogniser: Recogniser;
  readonly settings: ServerSettings;
  readonly limits: AttemptLimits;
  readonly loans: Loans;
  readonly queue: WorkQueue;
  readonly metrics: ServerMetrics;
  /** Counts a key's request for guidance, and throws at one too many. */
  readonly countGuide: (keyId: string) => void;
  readonly demo?: readonly DemoHand[];
}
