// Runs shell commands. An event is in the environment, so that no name can become part of a command.
import { spawn, spawnSync, type StdioOptions } from 'node:child_process';
import { messageOf } from '../../../src/util/errors.js';
import type { Output, TerminalEvent, Warn } from '../events.js';
import { killGroup } from '../process-group.js';
import { childEnvironment } from '../secrets.js';
import { PendingJobs } from './pending.js';

/** Commands that hang must not fill the machine. They are not killed, which could leave a relay switched on. */
const MOST_RUNNING = 32;

/** How long the command of `--on-stop` may take, and how long killed commands are given to let go of the relay. */
const STOPPING_MS = { command: 5000, release: 200 };

/**
 * A command must be able to finish, and switch its relay off, after the terminal has gone. So it writes straight to
 * standard error and to no pipe of ours, and has a process group of its own, which Ctrl-C does not reach.
 */
const OUTLIVING = { shell: true, stdio: ['ignore', 2, 2] as StdioOptions, detached: true };

/** The process groups of the commands that are running. */
const groups = new Set<number | undefined>();

function environmentOf(event: TerminalEvent): NodeJS.ProcessEnv {
  // An environment cannot hold the character NUL.
  const fields = Object.entries({ ...event, json: JSON.stringify(event) }).map(([name, value]) => [
    `VEINGRAPH_${name.replace(/[A-Z]/g, '_$&').toUpperCase()}`,
    value?.toString().replaceAll('\0', '\ufffd'),
  ]);
  return { ...childEnvironment(), ...Object.fromEntries(fields) };
}

/** Resolves with what went wrong, if anything did. */
function run(command: string, event: TerminalEvent): Promise<string | undefined> {
  return new Promise<string | undefined>((resolve, reject) => {
    const child = spawn(command, { ...OUTLIVING, env: environmentOf(event) });
    groups.add(child.pid);
    child.on('error', reject).on('exit', (code, signal) => {
      groups.delete(child.pid);
      resolve(code === 0 ? undefined : `exit ${code ?? signal}`);
    });
    child.unref();
  }).catch(messageOf);
}

export function commandOutput(command: string, on: 'match' | 'event', warn: Warn): Output {
  const running = new PendingJobs();
  const name = `The command of --on-${on}`;
  return {
    get stuck() {
      return running.size < MOST_RUNNING ? undefined : `${name} cannot be run: ${MOST_RUNNING} are still running.`;
    },
    send(event) {
      if (on === 'match' && event.event !== 'match') return;
      if (this.stuck) return warn(this.stuck);
      running.add(run(command, event).then((trouble) => trouble && warn(`${name} failed: ${trouble}.`)));
    },
    close: () => running.drain(),
  };
}

/**
 * Runs the command of `--on-stop`, once no other is left that could undo it. It blocks, so that it can be called as
 * the process exits. Returns what went wrong, if anything did.
 */
export function makeSafe(command: string, door: string): string | undefined {
  groups.forEach((pid) => killGroup(pid));
  if (groups.size > 0) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, STOPPING_MS.release);
  const env = { ...childEnvironment(), VEINGRAPH_DOOR: door };
  const limit = { timeout: STOPPING_MS.command, killSignal: 'SIGKILL' } as const;
  const { status, signal, error } = spawnSync(command, { ...OUTLIVING, ...limit, env });
  return status === 0 ? undefined : `The command of --on-stop failed: ${error?.message ?? `exit ${status ?? signal}`}.`;
}
