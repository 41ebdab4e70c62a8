// A door's camera on loan to an admin. Frames pass from the terminal's request to the admin's waiting one, and are kept
// nowhere, so a loan lives in one server's memory.
import { randomUUID } from 'node:crypto';
import { KEYLESS_DOOR } from '../../db/tables/actors.js';
import { OFFLINE_AFTER_MS } from '../../gallery/doors.js';
import type { Gallery } from '../../gallery/gallery.js';
import { Problem } from './problems.js';

/** The door is shut meanwhile, so a forgotten loan must end. This is time for aiming, or for several enrolments. */
const LONGEST_LOAN_MS = 600_000;

/** A borrower who asks for no frame for this long has gone. */
const UNWATCHED_MS = 10_000;

const ONE_SERVER = 'With several servers, the door and the console must both use the same one.';

/** Why a loan ended, as the audit trail has it and as the borrower is told. */
const ENDINGS = {
  returned: 'The camera was given back.',
  expired: `The door has taken its camera back, as it does after ${LONGEST_LOAN_MS / 60_000} minutes.`,
  unwatched: 'The door has taken its camera back, since nobody was watching.',
  silent: `The door sends no picture. Look at its camera. ${ONE_SERVER}`,
  stopped: 'The server is stopping.',
};

type Ending = keyof typeof ENDINGS;

interface Loan {
  readonly id: string;
  readonly door: string;
  readonly borrower: string;
  readonly timers: Record<'expired' | 'unwatched' | 'silent', NodeJS.Timeout>;
  readonly waiting: Set<{ resolve(frame: Uint8Array): void; reject(problem: Problem): void }>;
  /** Of terminals that share a key, only the first is shown, or the picture would jump between doors. */
  sender?: string;
}

const conflict = (reason: string, detail: string): Problem => new Problem('conflict', detail, { reason });

export class Loans {
  private readonly byDoor = new Map<string, Loan>();
  private readonly heardAt = new Map<string, number>();

  constructor(private readonly gallery: Gallery) {}

  /** Call on a door's report. Returns the loan that it must serve, if there is one. */
  hear(door: string): string | null {
    this.heardAt.set(door, performance.now());
    return this.byDoor.get(door)?.id ?? null;
  }

  refuseIfLent(door: string): void {
    if (this.byDoor.has(door)) throw conflict('lent', "This door's camera is lent to the console.");
  }

  async start(door: string, borrower: string): Promise<{ loan: string; endsAt: string }> {
    await this.refuseUnlessReachable(door);
    this.refuseIfLent(door);
    const after = (ms: number, ending: Ending): NodeJS.Timeout =>
      setTimeout(() => {
        if (ending === 'unwatched' && loan.waiting.size > 0) loan.timers.unwatched.refresh();
        // The door is free again even if the trail cannot be written.
        else this.end(loan, ending).catch(() => undefined);
      }, ms);
    const timers = {
      expired: after(LONGEST_LOAN_MS, 'expired'),
      unwatched: after(UNWATCHED_MS, 'unwatched'),
      silent: after(OFFLINE_AFTER_MS, 'silent'),
    };
    const loan: Loan = { id: randomUUID(), door, borrower, timers, waiting: new Set() };
    this.byDoor.set(door, loan);
    await this.record(loan, 'started').catch((error: unknown) => {
      this.forget(loan);
      throw error;
    });
    return { loan: loan.id, endsAt: new Date(Date.now() + LONGEST_LOAN_MS).toISOString() };
  }

  /** Hands a frame to whoever waits for one, or else drops it. */
  pass(id: string, door: string, sender: string, frame: Uint8Array): void {
    const loan = this.find(id, 'door', door);
    if ((loan.sender ??= sender) !== sender) return;
    loan.timers.silent.refresh();
    for (const { resolve } of loan.waiting) resolve(frame);
  }

  /** The next frame that the door sends. */
  async frame(id: string, borrower: string, signal: AbortSignal): Promise<Uint8Array> {
    const { waiting, timers } = this.find(id, 'borrower', borrower);
    signal.throwIfAborted();
    timers.unwatched.refresh();
    let leave = (): unknown => undefined;
    return new Promise<Uint8Array>((resolve, reject) => {
      const waiter = { resolve, reject };
      waiting.add(waiter);
      leave = () => waiting.delete(waiter);
      signal.addEventListener('abort', () => reject(signal.reason));
    }).finally(() => leave());
  }

  async giveBack(id: string, borrower: string): Promise<void> {
    await this.end(this.find(id, 'borrower', borrower), 'returned');
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.byDoor.values()].map((loan) => this.end(loan, 'stopped')));
  }

  private async refuseUnlessReachable(door: string): Promise<void> {
    const state = (await this.gallery.doors.states()).find(({ id }) => id === door);
    if (!state) throw new Problem('not-found', 'There is no door with that id.');
    if (door.startsWith(KEYLESS_DOOR)) {
      throw conflict('no-server', 'This door opens the gallery itself. To lend its camera, run it with --server.');
    }
    if (state.status === 'offline') throw conflict('offline', 'This door is offline.');
    if (performance.now() - (this.heardAt.get(door) ?? -Infinity) > OFFLINE_AFTER_MS) {
      throw conflict('other-server', `This door reports to another server. ${ONE_SERVER}`);
    }
  }

  private find(id: string, party: 'door' | 'borrower', caller: string): Loan {
    const found = [...this.byDoor.values()].find((loan) => loan.id === id && loan[party] === caller);
    if (found) return found;
    throw new Problem('not-found', `The loan of the camera has ended, or was made on another server. ${ONE_SERVER}`);
  }

  private forget(loan: Loan): void {
    // It may have ended already, and the door have been lent again.
    if (this.byDoor.get(loan.door) === loan) this.byDoor.delete(loan.door);
    Object.values(loan.timers).forEach(clearTimeout);
  }

  private end(loan: Loan, ending: Ending): Promise<void> {
    this.forget(loan);
    for (const { reject } of loan.waiting) reject(conflict(ending, ENDINGS[ending]));
    return this.record(loan, 'ended', `, ${ending}`);
  }

  private record({ door, borrower }: Loan, outcome: string, cause = ''): Promise<void> {
    return this.gallery.record({ action: 'loan', outcome, actor: borrower, detail: `door ${door}${cause}` });
  }
}
