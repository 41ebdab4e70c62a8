// Keeps in touch with whoever decides, so that a fault on either side is known before somebody stands at the door.
import { isDeepStrictEqual } from 'node:util';
import { REPORT_LIMITS } from '../../gallery/door-report.js';
import type { Frame } from '../shared/frames.js';
import type { Decider, Orders } from './decider.js';
import { LENT } from './door.js';
import type { Faults } from './faults.js';
import { pauseUnless, within } from './time.js';

/** The pause between checks with nothing to tell, that with news or in an outage, and how long one may take. */
const HEALTH_MS = { usual: 5000, least: 1000, timeout: 5000 };

/** A frame that takes longer to send would show the borrower a hand that has gone. */
const LENT_FRAME_MS = 2000;

export class HealthCheck {
  private readonly abandoned: string[] = [];
  private last?: { readonly at: number; readonly faults: Faults['all'] };
  private lend: Orders['lend'];
  private isSending = false;

  constructor(
    private readonly decider: Decider,
    private readonly door: { readonly name: string; readonly verifies: boolean },
    private readonly faults: Faults,
    private readonly signal: AbortSignal,
  ) {}

  noteAbandoned(reason: string): void {
    if (this.abandoned.length < REPORT_LIMITS.abandoned) this.abandoned.push(reason);
  }

  /** Rejects if no decision could be had now. */
  async check(): Promise<void> {
    const { all } = this.faults;
    const faults = all.map(({ fault, detail }) => ({ fault, detail: detail?.slice(0, REPORT_LIMITS.detailLength) }));
    const report = { ...this.door, faults, abandoned: this.abandoned.splice(0) };
    const orders = await within(HEALTH_MS.timeout, (signal) => this.decider.checkHealth(report, signal), this.signal);
    this.last = { at: performance.now(), faults: all };
    this.faults.end('server-recovered');
    this.lend = orders.lend;
    this.faults.set('camera-lent', orders.lend && LENT);
    this.faults.set('wrong-clock', orders.wrongClock);
  }

  /** `onTick` may change the faults. */
  async run(onTick: () => void): Promise<void> {
    const { faults, signal } = this;
    while (await pauseUnless(signal, HEALTH_MS.least)) {
      onTick();
      const hasNews = this.abandoned.length > 0 || !isDeepStrictEqual(faults.all, this.last?.faults);
      if (!hasNews && !faults.outage && performance.now() - (this.last?.at ?? 0) < HEALTH_MS.usual) continue;
      await this.check().catch((error) => signal.aborted || faults.beginOutage(error));
    }
  }

  /** While the camera is on loan, sends the frame to its borrower, unless the one before is still on its way. */
  offer(frame: Frame): void {
    const { lend } = this;
    if (!lend || this.isSending) return;
    this.isSending = true;
    const copy = { ...frame, data: new Uint8Array(frame.data) };
    void within(LENT_FRAME_MS, (signal) => lend(copy, signal), this.signal)
      // The next check tells whether the loan is over.
      .catch(() => (this.lend = this.last = undefined))
      .finally(() => (this.isSending = false));
  }
}
