// Reads names from a card reader that sends one line a card.
import { spawn } from 'node:child_process';
import { realpathSync, statSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { validName } from '../../db/names.js';
import { InputError, messageOf } from '../../src/util/errors.js';
import type { Warn } from './events.js';
import { childEnvironment } from './secrets.js';
import { pauseUnless } from './time.js';

/** More than any name. A device that sends no line ends must not fill the memory. */
const LONGEST_LINE = 1024;

const RECONNECT_MS = 1000;

/** Serial readers often put a number between the control characters STX and ETX, and some send no line end. */
const STX = '\x02';
// eslint-disable-next-line no-control-regex
const CARD_END = /[\r\n\x03]/;

/** What some readers send when a read has failed. */
const NO_CARD = /^0*$/;

/** A tty would take ETX for Ctrl-C, and echo each card to the reader. It forgets its settings when it is unplugged. */
const READ_DEVICE = 'exec <"$1" && { [ ! -t 0 ] || stty raw -echo; } && exec cat';

const PADDING = /^[\p{Cc}\s]+|[\p{Cc}\s]+$/gu;

export async function readCards(stream: Readable, onCard: (name: string) => void, warn: Warn): Promise<void> {
  const takeLine = (line: string): void => {
    const name = line.slice(line.lastIndexOf(STX) + 1).replace(PADDING, '');
    try {
      if (!NO_CARD.test(name)) onCard(validName(name));
    } catch (error) {
      warn(`A line from the card reader was ignored. ${messageOf(error)}`);
    }
  };
  let unfinished = '';
  for await (const text of stream.setEncoding('utf8')) {
    const lines = (unfinished + text).split(CARD_END).map((line) => line.slice(0, LONGEST_LINE));
    unfinished = lines.pop() ?? '';
    lines.forEach(takeLine);
  }
  takeLine(unfinished);
}

/** A file would present its cards again each time that it was opened. */
export function checkCardDevice(device: string): void {
  if (device === '-') return;
  const found = statSync(device, { throwIfNoEntry: false });
  if (/^\/dev\/(input\/|hidraw)/.test(found ? realpathSync(device) : device)) {
    throw new InputError(
      `${device} sends key presses, and not text. A reader that acts as a keyboard needs a program of its own, ` +
        'which writes each card to a named pipe; or switch the reader to its serial mode.',
    );
  }
  if (found ? found.isCharacterDevice() || found.isFIFO() : device.startsWith('/dev/')) return;
  throw new InputError(`${device} is no card reader. Give a serial device, a named pipe, or "-" for standard input.`);
}

/** Runs until `signal` is aborted. A device is opened again whenever it ends or fails. */
export async function watchCardReader(
  device: string,
  onCard: (name: string) => void,
  warn: Warn,
  signal: AbortSignal,
): Promise<void> {
  if (device === '-') {
    signal.addEventListener('abort', () => process.stdin.destroy());
    await readCards(process.stdin, onCard, warn).catch(() => undefined);
    if (!signal.aborted) warn('Standard input has ended, so no more cards can be read.');
    return;
  }
  let lastComplaint = '';
  while (!signal.aborted) {
    // A read from a device cannot be cancelled in this process, and would keep it from exiting.
    const cat = spawn('/bin/sh', ['-c', READ_DEVICE, 'sh', device], {
      stdio: ['ignore', 'pipe', 'pipe'],
      env: childEnvironment(),
    });
    const stop = (): boolean => cat.kill();
    signal.addEventListener('abort', stop);
    const [said] = await Promise.all([cat.stderr.toArray(), readCards(cat.stdout, onCard, warn)]);
    signal.removeEventListener('abort', stop);
    const complaint = said.join('').trim();
    if (complaint && complaint !== lastComplaint) warn(`The card reader cannot be read: ${complaint}`);
    lastComplaint = complaint;
    // A named pipe ends with each writer, and the next must not be kept waiting.
    const isPipe = !complaint && statSync(device, { throwIfNoEntry: false })?.isFIFO();
    if (!isPipe) await pauseUnless(signal, RECONNECT_MS);
  }
}
