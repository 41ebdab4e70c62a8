// The terminal's own output: one line for each event, and on a TTY a live line for the person at the door.
import { clearLine, cursorTo } from 'node:readline';
import type { Output, TerminalEvent, Warn } from '../../terminal/events.js';
import { note, oneLine, print } from '../output.js';

function lineOf({ event, at, subject, card, advice, retryAfter, detail }: TerminalEvent): string {
  const about = [subject ?? (card && `card ${card}`), advice, retryAfter && `for ${retryAfter} s`, detail];
  return oneLine([at, event, ...about].filter(Boolean).join(' '));
}

export class Screen implements Pick<Output, 'send'> {
  private words = '';

  constructor(private readonly flags: { json?: boolean }) {}

  send(event: TerminalEvent): void {
    this.draw('');
    print(this.flags, event, lineOf(event));
    this.draw(this.words);
  }

  /** To standard error, since standard output is kept for the events. */
  readonly warn: Warn = (text) => {
    note(`veingraph: ${text}`);
    this.draw(this.words);
  };

  readonly prompt = (words: string): void => {
    if (words !== this.words) this.draw((this.words = words));
  };

  private draw(words: string): void {
    const { stderr } = process;
    if (!stderr.isTTY) return;
    cursorTo(stderr, 0);
    clearLine(stderr, 0);
    // A line that wrapped could not be drawn over.
    stderr.write(oneLine(words).slice(0, (stderr.columns || Infinity) - 1));
  }
}
