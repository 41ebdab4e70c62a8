// The terminal's own output: one line for each event, and on a TTY a live line for the person at the door.
import { clearLine, cursorTo } from 'node:readline';
import type { TerminalEvent } from '../../terminal/events.js';
import { note, oneLine, print } from '../output.js';

function lineOf({ event, at, subject, card, advice, retryAfter, detail }: TerminalEvent): string {
  const about = [subject ?? (card && `card ${card}`), advice, retryAfter && `for ${retryAfter} s`, detail];
  return oneLine([at, event, ...about].filter(Boolean).join(' '));
}

function draw(words: string): void {
  const { stderr } = process;
  if (!stderr.isTTY) return;
  cursorTo(stderr, 0);
  clearLine(stderr, 0);
  // A line that wrapped could not be drawn over.
  stderr.write(oneLine(words).slice(0, (stderr.columns || Infinity) - 1));
}

/** What the live line says. */
let shown = '';

export function showEvent(flags: { json?: boolean }, event: TerminalEvent): void {
  draw('');
  print(flags, event, lineOf(event));
  draw(shown);
}

/** To standard error, since standard output is kept for the events. */
export function warn(text: string): void {
  note(`veingraph: ${text}`);
  draw(shown);
}

export function prompt(words: string): void {
  if (words !== shown) draw((shown = words));
}
