// Carries out the steps of each visit: looks at frames, asks for decisions, and turns the answers into events.
import { randomUUID } from 'node:crypto';
import type { Guidance, Recogniser } from '../../src/engine/types.js';
import { CAPTURE_ADVICE } from '../../src/util/errors.js';
import { changeOfHand, type Frame, type HandPlace } from '../shared/frames.js';
import { LEFT_AFTER_MS, type Step, VisitTracker } from '../shared/visit.js';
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

export const LENT = 'This door is shut while its camera is lent to the console.';

const SHARED_PATTERN = { reason: 'shared-pattern', advice: CAPTURE_ADVICE['shared-pattern'] };

export interface DoorOptions {
  /** Finds hands on this machine. */
  readonly recogniser: Recogniser;
  readonly decider: Decider;
  readonly needsCard: boolean;
  /** The most time from a burst's last frame to its answer. */
  readonly timeoutMs: number;
  /** Called after each look, with what to tell the person now. */
  readonly onPrompt?: (words: string) => void;
  /** Called after each look, with the hand that it found. */
  readonly onLook?: (hand: HandPlace | null) => void;
  /** Called when someone has left after advice and before any decision, so that the gallery knows nothing of them. */
  readonly onAbandoned?: (reason: string) => void;
}

interface Card {
  readonly name: string;
  readonly at: number;
}

/** What is known of the visit in progress. */
interface Visit {
  readonly id: string;
  /** The card that it has been tried with, and whether that or a search matched. */
  triedCard?: string;
  hasMatched?: boolean;
  hasAsked?: boolean;
  /** It has been reported as having no decision. */
  wasTurnedAway?: boolean;
  advised?: string;
  /** A failed first try. It is reported only if no second try follows, so that a visit has one verdict. */
  unreported?: Happening;
  verdictWords?: string;
}

export class Door {
  private readonly tracker = new VisitTracker();
  private readonly copies = new WeakMap<Frame, Frame>();
  private readonly comparer: HandComparer;
  private visit: Visit = { id: randomUUID() };
  /** The card that the next burst is verified against. */
  private card?: Card;
  /** A card that has been presented since the last look, and the last line from the reader. */
  private newCard?: Card;
  private lastRead?: Card;
  private trouble?: { readonly reason: string; readonly since: number };
  private handSeenAt = -Infinity;

  constructor(
    private readonly options: DoorOptions,
    private readonly faults: Faults,
    private readonly emit: (happening: Happening) => void,
  ) {
    this.comparer = new HandComparer(options.recogniser);
  }

  presentCard(name: string): void {
    const before = this.lastRead;
    const at = performance.now();
    this.lastRead = { name, at };
    // Some readers repeat a card for as long as it lies there, and it must not serve the next person too.
    if (before?.name !== name || at - before.at > CARD_REPEAT_MS) this.newCard = this.lastRead;
  }

  /** After a gap in the frames. */
  interrupt(): void {
    this.tracker.interrupt();
  }

  /** Reports a failed first try, when no second one can be expected. */
  reportFailure(): void {
    if (this.visit.unreported) this.emit(this.visit.unreported);
    this.visit.unreported = undefined;
  }

  /** Deals with the newest of the recent frames. Calls must not overlap. */
  async attend(recent: readonly Frame[]): Promise<void> {
    this.takeUpCard();
    if (!this.tracker.wantsLook(recent[recent.length - 1])) return;
    const all = recent.map((frame) => this.copyOf(frame));
    const frame = all[all.length - 1];
    const guidance = await this.options.recogniser.guide(frame);
    const { hand } = guidance;
    this.options.onLook?.(hand);
    // These frames came before the camera knew where the hand is.
    const frames = all.filter((own, k) => !hand || k === 0 || changeOfHand(all[k - 1], own, hand) !== 'none');
    if (frames.at(-1) !== frame) return;
    const see = (): Step => this.tracker.see(frames, { hand, usable: guidance.reason === null });
    let step = see();
    if (step.kind === 'compare') {
      const isSame = await this.comparer.isSameHand(step.earlier, step.burst);
      if (isSame === undefined) return this.tracker.interrupt();
      this.tracker.compared(step.burst, isSame);
      if (!isSame) this.endVisit();
      step = see();
    }
    if (hand) this.handSeenAt = frame.at;
    if (step.kind === 'left' || (step.kind === 'absent' && frame.at - this.handSeenAt >= LEFT_AFTER_MS))
      this.endVisit();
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
    const { newCard, visit } = this;
    if (!newCard) return;
    // The hand in view is not tried twice with one card, however slowly the reader repeats it. Nor is it tried with the
    // next person's once it has matched.
    if (visit.triedCard !== newCard.name && !visit.hasMatched) {
      this.reportFailure();
      this.visit = { id: randomUUID() };
      this.tracker.restart();
    }
    this.card = newCard;
    this.newCard = undefined;
  }

  private async decide(burst: readonly Frame[]): Promise<void> {
    const { decider, needsCard, timeoutMs } = this.options;
    const { visit, faults } = this;
    if (faults.has('camera-lent')) return this.report({ is: 'lent' }, burst);
    const takenAt = burst[burst.length - 1].at;
    const card = this.card && takenAt - this.card.at <= CARD_VALID_MS ? this.card.name : undefined;
    if (needsCard && card === undefined) {
      this.reportFailure();
      this.advise(NO_CARD);
      return this.finish(burst, NO_CARD.advice);
    }
    // The second try is kept for when the server is back.
    if (this.tracker.isLastTry && faults.outage) return;
    const timeLeft = takenAt + timeoutMs - performance.now();
    if (timeLeft <= 0) return this.tracker.interrupt();
    visit.triedCard = card;
    visit.hasAsked = true;
    let answer: Answer;
    try {
      answer = await within(timeLeft, (signal) => decider.decide(burst, { card, visit: visit.id }, signal));
    } catch (error) {
      faults.beginOutage(error);
      this.turnAway(card, faults.outage?.detail);
      return this.fail(burst, 'Take the hand away, and try again.');
    }
    faults.end('server-recovered');
    this.report(faults.has('camera-lent') ? { is: 'lent' } : answer, burst, card);
  }

  private report(answer: Answer, burst: readonly Frame[], card?: string): void {
    const { visit } = this;
    if (answer.is === 'lent') {
      this.turnAway(card, LENT);
      return this.finish(burst, 'Take the hand away, and try again.');
    }
    if (answer.is === 'locked') {
      this.reportFailure();
      this.faults.lock(answer.what === 'card' ? card : undefined, answer.retryAfter);
      return this.finish(burst, 'Too many attempts have failed. Try again later.');
    }
    for (const lock of [undefined, card]) this.faults.unlock(lock);
    if (answer.is === 'match') {
      visit.unreported = undefined;
      visit.hasMatched = true;
      this.emit({ event: 'match', subject: answer.subject, card });
      this.finish(burst, 'Welcome.');
    } else if (answer.is === 'unusable') {
      this.advise(answer);
      this.fail(burst, answer.advice);
    } else {
      visit.unreported = { event: 'no-match', card };
      if (answer.sharedPattern) this.advise(SHARED_PATTERN);
      this.fail(burst, answer.sharedPattern ? SHARED_PATTERN.advice : 'Not recognised.');
    }
  }

  private turnAway(card: string | undefined, detail: string | undefined): void {
    const { visit } = this;
    if (!visit.wasTurnedAway && !visit.unreported) this.emit({ event: 'no-decision', card, detail });
    visit.wasTurnedAway = true;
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
    this.visit.verdictWords = words;
  }

  private endVisit(): void {
    const { triedCard, advised, hasAsked } = this.visit;
    if (this.card?.name === triedCard) this.card = undefined;
    if (advised && !hasAsked && !this.faults.has('camera-lent')) this.options.onAbandoned?.(advised);
    this.reportFailure();
    this.visit = { id: randomUUID() };
  }

  private adviseIfLasting({ kind }: Step, { hand, reason, advice }: Guidance, at: number): void {
    if (kind !== 'adjust' || !hand || !reason || !advice) return void (this.trouble = undefined);
    if (this.trouble?.reason !== reason) this.trouble = { reason, since: at };
    if (at - this.trouble.since >= ADVISE_AFTER_MS) this.advise({ reason, advice });
  }

  private advise({ reason, advice }: { reason: string; advice: string }): void {
    if (this.visit.advised !== reason) this.emit({ event: 'advice', reason, advice });
    this.visit.advised = reason;
  }

  private promptFor({ kind }: Step, { advice }: Guidance): string {
    if (kind === 'served' || kind === 'leaving') return this.visit.verdictWords ?? '';
    if (kind === 'adjust' && advice) return advice;
    if (kind !== 'absent' && kind !== 'left') return 'Hold still…';
    return this.options.needsCard ? 'Present your card, then the back of your hand.' : 'Present the back of your hand.';
  }
}
