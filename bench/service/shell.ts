// One `veingraph identify` from the shell, start to exit.
//
//   node dist/bench/service/shell.js [--rounds 11] [--hands 20]
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { CLI, optionsOf, scratchFolder, timedEach, timesOf } from '../harness.js';
import { printTable } from '../table.js';

const { rounds, hands } = optionsOf({ rounds: 11, hands: 20 });
const cwd = scratchFolder();
/** Rejects unless the command exits with 0, which a search does only on a match. */
const run = (...args: string[]): Promise<unknown> => promisify(execFile)(process.execPath, [CLI, ...args], { cwd });
const identify = (): Promise<unknown> => run('identify', 'hands/images/s001-right-2.png', '--db', 'bench.db');

await run('synth', '--out', 'hands', '--hands', String(hands), '--captures', '2');
await run('enroll', '--from', 'hands/references.csv', '--db', 'bench.db');
// The first round fills the file cache, and is left out.
await identify();
printTable([{ [`one identify among ${hands} synthetic hands`]: timesOf(await timedEach(Array(rounds), identify)) }]);
