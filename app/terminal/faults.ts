import type { DoorFault } from '../../db/tables/doors.js';
import { messageOf } from '../../src/util/errors.js';
import { KeyRefusedError } from './decider.js';
import { type Fault, type Happening, RECOVERY_OF } from './events.js';

type Recovery = (typeof RECOVERY_OF)[Fault];

/** Reports each fault once, and its recovery once. */
export class Faults {
  /** Keyed by the recovery, so that one fault of the camera gives way to another. */
  private readonly current = new Map<Recovery, DoorFault>();
  /** By the card that is locked; the terminal's own lock is under `undefined`. */
  private readonly locks = new Map<string | undefined, NodeJS.Timeout>();

  constructor(private readonly emit: (happening: Happening) => void) {}

  has(fault: Fault): boolean {
    return this.current.get(RECOVERY_OF[fault])?.fault === fault;
  }

  /** Why no decision can be had, if none can. */
  get outage(): DoorFault | undefined {
    return this.current.get('server-recovered');
  }

  /** For the health check, which ends an outage by getting through. */
  get all(): DoorFault[] {
    const lock = this.locks.has(undefined) ? [{ fault: 'locked' }] : [];
    return [...this.current.values(), ...lock].filter((fault) => fault !== this.outage);
  }

  /** Whether nobody can be let in. A wrong clock shuts out only those with dates. */
  get isOutOfService(): boolean {
    return [...this.current.keys()].some((recovery) => recovery !== 'clock-recovered') || this.locks.has(undefined);
  }

  begin(fault: Exclude<Fault, 'locked'>, detail?: string): void {
    if (this.has(fault)) return;
    this.current.set(RECOVERY_OF[fault], { fault, detail });
    this.emit({ event: fault, detail });
  }

  /** Begins the fault if there is a `detail`, and otherwise ends it. */
  set(fault: Exclude<Fault, 'locked'>, detail: string | undefined): void {
    if (detail) this.begin(fault, detail);
    else this.end(RECOVERY_OF[fault]);
  }

  beginOutage(error: unknown): void {
    this.begin(error instanceof KeyRefusedError ? 'key-refused' : 'server-unreachable', messageOf(error));
  }

  end(recovery: Exclude<Recovery, 'unlocked'>): void {
    if (this.current.delete(recovery)) this.emit({ event: recovery });
  }

  /** Unlike other faults, a lock is reported for each visit that it turns away. */
  lock(card: string | undefined, retryAfter: number): void {
    clearTimeout(this.locks.get(card));
    this.locks.set(card, setTimeout(() => this.unlock(card), retryAfter * 1000).unref());
    this.emit({ event: 'locked', card, retryAfter });
  }

  unlock(card: string | undefined): void {
    clearTimeout(this.locks.get(card));
    if (this.locks.delete(card)) this.emit({ event: 'unlocked', card });
  }
}
