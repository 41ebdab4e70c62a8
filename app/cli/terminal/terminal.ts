import { hostname } from 'node:os';
import { type Command, Option } from 'commander';
import { z } from 'zod';
import { InputError } from '../../../src/util/errors.js';
import { command } from '../command.js';
import { type GalleryFlags, galleryModelOption, galleryOptions, groupOption } from '../gallery/options.js';
import { parser, wholeNumber } from '../options.js';
import { EXIT, note } from '../output.js';

export interface TerminalFlags extends GalleryFlags {
  readonly source?: string;
  readonly cameraCommand?: string;
  readonly size: string;
  readonly inputFormat?: string;
  readonly card?: string;
  readonly server?: string;
  readonly terminalKeyFile?: string;
  readonly ca?: string;
  readonly group?: string[];
  readonly timeout: number;
  readonly onMatch?: string;
  readonly onEvent?: string;
  readonly onStop?: string;
  readonly makeSafe?: boolean;
  readonly aim?: boolean;
  readonly webhook?: string;
  readonly mqtt?: string;
  readonly name: string;
}

/** Past this, a person has turned away from the door. */
const DEFAULT_TIMEOUT_SECONDS = 3;
const MOST_TIMEOUT_SECONDS = 30;

/** What MQTT topics and Home Assistant's ids can both hold. */
const NOT_IN_A_NAME = /[^\w-]/g;

const terminalName = parser(
  z.string().regex(/^[\w-]{1,64}$/),
  'Give up to 64 of the letters a to z, digits, "-" and "_".',
);

const frameSize = parser(
  z.string().regex(/^[1-9]\d{1,3}x[1-9]\d{1,3}$/),
  'Give a width and a height, such as 640x480.',
);

function noteTrouble(trouble: string | undefined): void {
  if (!trouble) return;
  note(`veingraph: ${trouble}`);
  process.exitCode = EXIT.error;
}

async function terminal(flags: TerminalFlags, called: Command): Promise<void> {
  const isTyped = (option: string): boolean => called.getOptionValueSource(option) === 'cli';
  const { onStop, name } = flags;
  // First of all, so that no later mistake leaves the relay as a crash left it.
  if (onStop && !flags.aim) {
    const { makeSafe } = await import('../../terminal/outputs/command.js');
    const trouble = makeSafe(onStop, name);
    if (trouble) throw new InputError(trouble);
    if (!flags.makeSafe) process.once('exit', () => noteTrouble(makeSafe(onStop, name)));
  }
  if (!flags.makeSafe) await (await import('./run.js')).run(flags, isTyped);
}

export const commands = [
  command(
    'terminal',
    'watch a camera, decide once for each visit, and open a door',
    'terminal --source /dev/video0 --server https://gallery.example:8080 --on-match ./open-door',
    'terminal --source /dev/video0 --aim',
    'terminal --source hands/door.avi --db site.db --json',
  )
    .with(
      new Option('--source <source>', 'a V4L2 device, an MJPEG or RTSP address, a video file, or - for a pipe').env(
        'VEINGRAPH_SOURCE',
      ),
    )
    .with(
      new Option(
        '--camera-command <command>',
        'read MJPEG or H.264 from this shell command, and restart it after a fault',
      ).env('VEINGRAPH_CAMERA_COMMAND'),
    )
    .option('--aim', 'decide nothing: measure the picture, and say what to change')
    .option('--size <WxH>', 'the frame size to ask a device for', frameSize, '640x480')
    .option('--input-format <name>', "the format to ask a device for, such as gray or mjpeg (default: ffmpeg's choice)")
    .option('--card <device>', 'verify the name on each line from this card reader, or from - for standard input')
    .option('--server <url>', 'ask this server, with the key in VEINGRAPH_TERMINAL_KEY or in a file')
    .with(
      new Option('--terminal-key-file <file>', 'a file that holds the key for --server').env(
        'VEINGRAPH_TERMINAL_KEY_FILE',
      ),
    )
    .option('--ca <file>', "trust the site's own certificates in this PEM file, and no others")
    .with(galleryOptions, groupOption('with --db, match only members of this group'), galleryModelOption)
    .option(
      '--timeout <seconds>',
      'a later answer leaves the door shut',
      wholeNumber(1, MOST_TIMEOUT_SECONDS),
      DEFAULT_TIMEOUT_SECONDS,
    )
    .option('--on-match <command>', 'run this shell command for each match, with VEINGRAPH_SUBJECT set')
    .option('--on-event <command>', 'run this shell command for each event, with VEINGRAPH_EVENT set')
    .option('--on-stop <command>', 'run this shell command at start and at exit, to put the door in its safe state')
    .option('--make-safe', 'only run the command of --on-stop, as a service manager should after a crash')
    .option('--webhook <url>', 'post each event, signed with VEINGRAPH_WEBHOOK_SECRET')
    .option('--mqtt <url>', 'publish each event to this broker, with the password in VEINGRAPH_MQTT_PASSWORD')
    .with(
      new Option('--name <name>', "this door's name, in events, in MQTT topics and with --db in the audit trail")
        .argParser(terminalName)
        .default(hostname().replace(NOT_IN_A_NAME, '-'), 'the host name'),
    )
    .action(terminal),
];
