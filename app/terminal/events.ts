// What the terminal tells the world. No event holds an image, a template or a score.

/** Each fault, and the event that ends it. */
export const RECOVERY_OF = {
  'camera-frozen': 'camera-recovered',
  'camera-lost': 'camera-recovered',
  'camera-slow': 'camera-recovered',
  'camera-dark': 'camera-recovered',
  'camera-lent': 'camera-returned',
  'server-unreachable': 'server-recovered',
  'key-refused': 'server-recovered',
  'wrong-clock': 'clock-recovered',
  'command-stuck': 'command-recovered',
  locked: 'unlocked',
} as const;

export type Fault = keyof typeof RECOVERY_OF;

export const EVENT_NAMES = [
  'ready',
  'match',
  'no-match',
  'no-decision',
  'advice',
  ...(Object.keys(RECOVERY_OF) as Fault[]),
  ...new Set(Object.values(RECOVERY_OF)),
] as const;

export interface Happening {
  readonly event: (typeof EVENT_NAMES)[number];
  /** Who matched. No other event has it, so that a script cannot mistake a claim for a match. */
  readonly subject?: string;
  /** The name that was read from a card. */
  readonly card?: string;
  /** Of advice: its cause as a fixed word, and what to tell the person. */
  readonly reason?: string;
  readonly advice?: string;
  /** Of a lock: the seconds until it ends. */
  readonly retryAfter?: number;
  /** Of another fault, or of a visit with no decision: its cause. */
  readonly detail?: string;
}

export interface TerminalEvent extends Happening {
  /** In ISO 8601. */
  readonly at: string;
  /** The terminal's name. */
  readonly door: string;
  /** Of a match: when it must no longer open a door. No sender can keep a receiver from reading it late. */
  readonly expires?: string;
}

export interface Output {
  /** Returns at once, and never throws: no output may hold up the camera. */
  send(event: TerminalEvent): void;
  /** Why it can take no more events, if it cannot. */
  readonly stuck?: string;
  /** Gives what is under way a few seconds to finish. */
  close(): Promise<void>;
}

/** Tells the operator of trouble that is no event, such as a command that failed. */
export type Warn = (text: string) => void;

/** A match that cannot be handed over in this time is dropped, since it would open a door with nobody there. */
export const MATCH_DELIVERY_MS = 2000;

/** The time for delivery, and a second for the receiver's clock to be ahead. */
export const MATCH_VALID_MS = MATCH_DELIVERY_MS + 1000;
