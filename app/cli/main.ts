#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { messageOf, UnusableCaptureError } from '../../src/util/errors.js';
import { VERSION } from '../../src/util/package.js';
import { addDemoCommand } from './engine/demo.js';
import { addCompareCommand, addInspectCommand, addSynthCommand } from './engine/images.js';
import { addCalibrateCommand, addTrainCommand } from './engine/models.js';
import { addGalleryCommands } from './gallery/index.js';
import { EXIT, note, print } from './output.js';
import { addReportCommands } from './reports/index.js';
import { addServiceCommands } from './service/index.js';

const program = new Command('veingraph')
  .description('Hand-vein recognition from near-infrared images of the back of the hand.')
  .version(VERSION)
  .addHelpText('after', '\nExit codes: 0 match or success, 1 no match, 2 error, 3 unusable capture.')
  .exitOverride();

addDemoCommand(program);
addCompareCommand(program);
addGalleryCommands(program);
addServiceCommands(program);
addInspectCommand(program);
addReportCommands(program);
addTrainCommand(program);
addCalibrateCommand(program);
addSynthCommand(program);

let json = false;
program.hook('preAction', (_program, command) => {
  json = command.opts().json === true;
});

function fail(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.success : EXIT.error;
  const unusable = error instanceof UnusableCaptureError;
  note(`veingraph: ${messageOf(error)}`);
  if (json)
    print({ json }, { error: messageOf(error), ...(unusable && { reason: error.reason, advice: error.advice }) }, '');
  return unusable ? EXIT.unusable : EXIT.error;
}

// Node's own exit code for a crash is 1, which a caller would read as a completed "no match".
process.on('uncaughtException', (error) => process.exit(fail(error)));

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = fail(error);
}
