#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { InputError, messageOf, UnusableCaptureError } from '../../src/util/errors.js';
import { VERSION } from '../../src/util/package.js';
import { oneLine, printable } from '../shared/display.js';
import { EXIT, note, print } from './output.js';
import { collectLessOften, tuneForShortRun } from './v8-flags.js';

type CommandGroup = () => Promise<{ commands: Command[] }>;

/** A door waits for these, so they load no other command. */
const DOOR_COMMANDS = ['verify', 'identify'];
const DOOR_GROUP: CommandGroup = () => import('./gallery/decide.js');

/** They are loaded in turn until the command asked for is there. */
const COMMAND_GROUPS: CommandGroup[] = [
  () => import('./gallery/enroll.js'),
  DOOR_GROUP,
  () => import('./gallery/subjects.js'),
  () => import('./gallery/update.js'),
  () => import('./gallery/audit.js'),
  () => import('./gallery/maintenance.js'),
  () => import('./engine/images.js'),
  () => import('./engine/synth.js'),
  () => import('./service/serve.js'),
  () => import('./terminal/terminal.js'),
  () => import('./terminal/doors.js'),
  () => import('./service/keys.js'),
  () => import('./engine/demo.js'),
  () => import('./reports/evaluate.js'),
  () => import('./reports/results.js'),
  () => import('./reports/extract.js'),
  () => import('./engine/models.js'),
];

/** A script opens a door when one of these exits with 0. */
const DECISIONS = [...DOOR_COMMANDS, 'compare'];
const HELP_FLAGS = ['-h', '--help'];

const args = process.argv.slice(2);
const commandName = args.find((arg) => !arg.startsWith('-')) ?? '';
const asksOnlyForHelp = args.length === 2 && args.some((arg) => HELP_FLAGS.includes(arg));
const mustDecide = DECISIONS.includes(commandName) && !asksOnlyForHelp;
let json = false;

/**
 * Node has turned bytes that are not UTF-8 into U+FFFD, which would make one name of two. `rename` is let through to
 * repair a name that was stored so; the gallery refuses such a new name itself.
 */
function refuseBrokenText(): void {
  const broken = args.find((arg) => arg.includes('\ufffd'));
  if (broken === undefined || commandName === 'rename') return;
  throw new InputError(`The argument "${oneLine(broken)}" is not UTF-8. Set the terminal or the script to UTF-8.`);
}

/** Commander passes the handling of output and of exits on only to the commands that it makes itself. */
function inheriting(program: Command, command: Command): Command {
  for (const inner of command.commands) inheriting(program, inner);
  return command.copyInheritedSettings(program);
}

async function buildProgram(): Promise<Command> {
  const program = new Command('veingraph')
    .description('Hand-vein recognition from near-infrared images of the back of the hand.')
    .version(VERSION)
    .addHelpText('after', '\nExit codes: 0 match or success, 1 no match, 2 error, 3 unusable capture.')
    .enablePositionalOptions()
    .configureOutput({
      writeOut: (text) => mustDecide || console.log(text.trimEnd()),
      writeErr: (text) => process.stderr.write(printable(text)),
    })
    .exitOverride()
    .hook('preAction', (_program, command) => {
      json = command.opts().json === true;
      refuseBrokenText();
    });
  for (const load of DOOR_COMMANDS.includes(args[0]) ? [DOOR_GROUP] : COMMAND_GROUPS) {
    for (const command of (await load()).commands) program.addCommand(inheriting(program, command));
    if (program.commands.some((command) => command.name() === args[0])) break;
  }
  return program;
}

function fail(error: unknown): number {
  if (error instanceof CommanderError) {
    if (error.exitCode !== 0) return EXIT.error;
    if (!mustDecide) return EXIT.success;
    note(
      `veingraph: No decision was made. For help, run "veingraph ${commandName} --help" alone. ` +
        'Put "--" before names and files that begin with "-".',
    );
    return EXIT.error;
  }
  const unusable = error instanceof UnusableCaptureError;
  note(`veingraph: ${messageOf(error)}`);
  if (json)
    print({ json }, { error: messageOf(error), ...(unusable && { reason: error.reason, advice: error.advice }) }, '');
  return unusable ? EXIT.unusable : EXIT.error;
}

// Node's own exit code for a crash is 1, which a caller would read as a completed "no match".
process.on('uncaughtException', (error) => process.exit(fail(error)));

try {
  collectLessOften();
  if (mustDecide) {
    // Only the decision itself may set 0.
    process.exitCode = EXIT.error;
    tuneForShortRun();
  }
  await (await buildProgram()).parseAsync();
} catch (error) {
  process.exitCode = fail(error);
}
