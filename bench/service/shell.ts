// One `veingraph identify` from the shell, start to exit, in this build and in any others. Each build enrols the same
// synthetic hands in a gallery of its own, and they take turns, so that all meet the same load.
//
//   node dist/bench/service/shell.js [folder of another build]… [--rounds 11] [--hands 20]
import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { median } from 'simple-statistics';
import { packagePath } from '../../src/util/package.js';
import { optionsOf, scratchFolder } from '../harness.js';
import { printTable } from '../table.js';

const { rounds, hands, args: others } = optionsOf({ rounds: 11, hands: 20 });

function commandLineOf(build: string): string {
  return path.resolve(build, JSON.parse(readFileSync(path.join(build, 'package.json'), 'utf8')).bin.veingraph);
}

/** In seconds. Node does not tell a child's CPU time, and bash does. */
function timeSearch(cli: string, db: string, cwd: string): { wall: number; cpu: number } {
  const search = [process.execPath, cli, 'identify', 'hands/images/s001-right-2.png', '--db', db];
  const env = { ...process.env, LC_ALL: 'C', TIMEFORMAT: '%R %U %S' };
  const { status, stderr } = spawnSync('bash', ['-c', 'time "$@"', 'bash', ...search], { cwd, env, encoding: 'utf8' });
  if (status !== 0) throw new Error(`${cli} did not identify an enrolled hand: ${stderr}`);
  const [wall, user, system] = stderr.trim().split(/\s/).slice(-3).map(Number);
  return { wall, cpu: user + system };
}

const builds = [packagePath(), ...others].map(commandLineOf);
const cwd = scratchFolder();
const run = (...args: string[]): unknown => execFileSync(process.execPath, args, { cwd, stdio: 'pipe' });
run(builds[0], 'synth', '--out', 'hands', '--hands', String(hands), '--captures', '2');
builds.forEach((cli, build) => run(cli, 'enroll', '--from', 'hands/references.csv', '--db', `${build}.db`));
// The first round fills the file cache, and is left out.
const times = Array.from({ length: 1 + rounds }, () =>
  builds.map((cli, build) => timeSearch(cli, `${build}.db`, cwd)),
).slice(1);
printTable(
  [`one identify among ${hands} synthetic hands, median of ${rounds}`, 'this build', ...others],
  (['wall', 'cpu'] as const).map((clock) => [
    clock === 'wall' ? 'elapsed, s' : 'CPU time, s',
    ...builds.map((_, build) => median(times.map((round) => round[build][clock])).toFixed(2)),
  ]),
);
