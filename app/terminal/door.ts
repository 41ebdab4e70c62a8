// Carries out the steps of each visit: looks at frames, asks for decisions, and turns the answers into events.
import type { Guidance, Recogniser } from '../../src/engine/types.js';
import { messageOf } from '../../src/util/errors.js';
import type { Frame } from '../shared/frames.js';
import { type Step, VisitTracker } from '../shared/visit.js';
import type { Answer, Decider } from './decider.js';
import type { Happening } from './events.js';
import type { Faults } from './faults.js';
import { HandComparer } from './same-hand.js';
import { within } from './time.js';

/** Time enough to present a hand, and too little for the next person to use the card. */
const CARD_VALID_MS = 5000;

/** The same card again within this time was never lifted from the reader. */
const CARD_REPEAT_MS = 1500;

/** A hand on its way in is briefly unusable, which needs no advice. */
const ADVISE_AFTER_MS = 400;

const NO_CARD = { reason: 'no-card', advice: 'Present your card.' };

export interface DoorOptions {
  /** Finds hands on this machine. */
  readonly recogniser: Recogniser;
  readonly decider: Decider;
  readonly needsCard: boolean;
  /** The most time from a burst's last frame to its answer. */
  readonly timeoutMs: number;
  /** Called after each look, with what to tell the person now. */
  readonly onPrompt?: (words: string) => void;
}

interface Card {
  readonly name: string;
  readonly at: number;
}

export class Door {
  private readonly tracker = new VisitTracker();
  private readonly copies = new WeakMap<Frame, Frame>();
  private readonly comparer: HandComparer;
  /** The card that the next burst is verified against. */
  private card?: Card;
  /** A card that has been presented since the last look, and the last line from the reader. */
  private newCard?: Card;
  private lastRead?: Card;
  /** A failed first try. It is reported only if no second try follows, so that a visit has one verdict. */
  private unreported?: Happening;
  /** Whose hand the last decision was of, if it matched. */
  private matched?: string;
  private trouble?: { readonly reason: string; readonly since: number };
  private advised?: string;
  private verdictWords = '';

  constructor(
    private readonly options: DoorOptions,
    private readonly faults: Faults,
    private readonly emit: (happening: Happening) => void,
  ) {
    this.comparer = new HandComparer(options.recogniser);
  }

  presentCard(name: string): void {
    const [before, at] = [this.lastRead, performance.now()];
    this.lastRead = { name, at };
    // Some readers repeat a card for as long as it lies there, which must not earn the same hand more decisions.
    if (before?.name !== name || at - before.at > CARD_REPEAT_MS) this.newCard = this.lastRead;
  }

  /** After a gap in the frames. */
  interrupt(): void {
    this.tracker.interrupt();
  }

  /** Reports a failed first try, when no second one can be expected. */
  reportFailure(): void {
    if (this.unreported) this.emit(this.unreported);
    this.unreported = undefined;
  }

  /** Deals with the newest of the recent frames. Calls must not overlap. */
  async attend(recent: readonly Frame[]): Promise<void> {
    this.takeUpCard();
    if (!this.tracker.wantsLook(recent[recent.length - 1])) return;
    const frames = recent.map((frame) => this.copyOf(frame));
    const frame = frames[frames.length - 1];
    const guidance = await this.options.recogniser.guide(frame);
    const see = (): Step => this.tracker.see(frames, { hand: guidance.hand, usable: guidance.reason === null });
    let step = see();
    if (step.kind === 'compare') {
      const isSame = await this.comparer.isSameHand(step.earlier, step.burst);
      if (isSame === undefined) return this.tracker.interrupt();
      this.tracker.compared(step.burst, isSame);
      if (!isSame) this.endVisit();
      step = see();
    }
    if (step.kind === 'left') this.endVisit();
    if (step.kind === 'absent') this.advised = undefined;
    this.adviseIfLasting(step, guidance, frame.at);
    if (step.kind === 'decide') await this.decide(step.burst);
    this.options.onPrompt?.(this.promptFor(step, guidance));
  }

  /** The camera writes over its old frames, which a burst outlives. */
  private copyOf(frame: Frame): Frame {
    const copy = this.copies.get(frame) ?? { ...frame, data: new Uint8Array(frame.data) };
    this.copies.set(frame, copy);
    return copy;
  }

  private takeUpCard(): void {
    if (!this.newCard) return;
    this.endVisit();
    // The hand of the person before may still be there, and must not be tried against the next person's card.
    if (this.matched === undefined || this.matched === this.newCard.name) this.tracker.restart();
    [this.card, this.newCard] = [this.newCard, undefined];
  }

  private async decide(burst: readonly Frame[]): Promise<void> {
    const { decider, needsCard, timeoutMs } = this.options;
    this.matched = undefined;
    const takenAt = burst[burst.length - 1].at;
    const card = this.card && takenAt - this.card.at <= CARD_VALID_MS ? this.card.name : undefined;
    if (needsCard && card === undefined) {
      this.reportFailure();
      this.advise(NO_CARD);
      return this.finish(burst, NO_CARD.advice);
    }
    // The second try is kept for when the server is back.
    if (this.tracker.isLastTry && this.faults.has('server-unreachable')) return;
    const timeLeft = takenAt + timeoutMs - performance.now();
    if (timeLeft <= 0) return this.tracker.interrupt();
    let answer: Answer;
    try {
      answer = await within(timeLeft, (signal) => decider.decide(burst, card, signal));
    } catch (error) {
      this.faults.begin('server-unreachable', messageOf(error));
      return this.fail(burst, 'Take the hand away, and try again.');
    }
    this.faults.end('server-recovered');
    this.report(answer, burst, card);
  }

  private report(answer: Answer, burst: readonly Frame[], card?: string): void {
    if (answer.is === 'locked') {
      this.reportFailure();
      this.faults.lock(answer.what === 'card' ? card : undefined, answer.retryAfter);
      return this.finish(burst, 'Too many attempts have failed. Try again later.');
    }
    for (const lock of [undefined, card]) this.faults.unlock(lock);
    if (answer.is === 'match') {
      this.unreported = undefined;
      this.matched = answer.subject;
      this.emit({ event: 'match', subject: answer.subject, card });
      this.finish(burst, 'Welcome.');
    } else if (answer.is === 'unusable') {
      this.advise(answer);
      this.fail(burst, answer.advice);
    } else {
      this.unreported = { event: 'no-match', card };
      this.fail(burst, 'Not recognised.');
    }
  }

  private fail(burst: readonly Frame[], words: string): void {
    if (!this.tracker.isLastTry) return this.tracker.decided(burst, { tryAgain: true });
    this.reportFailure();
    this.finish(burst, words);
  }

  /** A card serves one visit. */
  private finish(burst: readonly Frame[], words: string): void {
    this.tracker.decided(burst);
    this.comparer.prepare(burst);
    this.card = undefined;
    this.verdictWords = words;
  }

  private endVisit(): void {
    if (this.unreported) this.card = undefined;
    this.reportFailure();
    this.advised = undefined;
    this.verdictWords = '';
  }

  private adviseIfLasting({ kind }: Step, { hand, reason, advice }: Guidance, at: number): void {
    if (kind !== 'adjust' || !hand || !reason || !advice) return void (this.trouble = undefined);
    if (this.trouble?.reason !== reason) this.trouble = { reason, since: at };
    if (at - this.trouble.since >= ADVISE_AFTER_MS) this.advise({ reason, advice });
  }

  private advise({ reason, advice }: { reason: string; advice: string }): void {
    if (this.advised !== reason) this.emit({ event: 'advice', reason, advice });
    this.advised = reason;
  }

  private promptFor({ kind }: Step, { advice }: Guidance): string {
    if (kind === 'served' || kind === 'leaving') return this.verdictWords;
    if (kind === 'adjust' && advice) return advice;
    if (kind !== 'absent' && kind !== 'left') return 'Hold still…';
    return this.options.needsCard ? 'Present your card, then the back of your hand.' : 'Present the back of your hand.';
  }
}
