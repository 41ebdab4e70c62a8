// Runs a shell command for each event. The event is in the environment, so that no name can become part of the command.
import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { messageOf } from '../../../src/util/errors.js';
import type { Output, TerminalEvent, Warn } from '../events.js';
import { childEnvironment } from '../secrets.js';
import { PendingJobs } from './pending.js';

/** Commands that hang must not fill the machine. They are not killed, which could leave a relay switched on. */
const MOST_RUNNING = 32;

/** Where a command's trouble goes, and the lines that it prints. */
export interface CommandLog {
  readonly warn: Warn;
  readonly relay: (line: string) => void;
}

function environmentOf(event: TerminalEvent): NodeJS.ProcessEnv {
  // An environment cannot hold the character NUL.
  const fields = Object.entries({ ...event, json: JSON.stringify(event) }).map(([name, value]) => [
    `VEINGRAPH_${name.replace(/[A-Z]/g, '_$&').toUpperCase()}`,
    value?.toString().replaceAll('\0', '\ufffd'),
  ]);
  return { ...childEnvironment(), ...Object.fromEntries(fields) };
}

/** Resolves with what went wrong, if anything did. */
function run(command: string, event: TerminalEvent, relay: CommandLog['relay']): Promise<string | undefined> {
  return new Promise<string | undefined>((resolve, reject) => {
    const child = spawn(command, { shell: true, env: environmentOf(event), stdio: ['ignore', 'pipe', 'pipe'] });
    child.on('error', reject).on('exit', (code, signal) => resolve(code === 0 ? undefined : `exit ${code ?? signal}`));
    child.unref();
    for (const stream of [child.stdout, child.stderr] as Socket[]) {
      createInterface(stream.unref()).on('line', relay);
    }
  }).catch(messageOf);
}

export function commandOutput(command: string, on: 'match' | 'event', { warn, relay }: CommandLog): Output {
  const running = new PendingJobs();
  return {
    send(event) {
      if (on === 'match' && event.event !== 'match') return;
      const name = `The command of --on-${on}`;
      if (running.size >= MOST_RUNNING) return warn(`${name} was not run: ${MOST_RUNNING} are still running.`);
      running.add(run(command, event, relay).then((trouble) => trouble && warn(`${name} failed: ${trouble}.`)));
    },
    close: () => running.drain(),
  };
}
