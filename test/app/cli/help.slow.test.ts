import { expect, it } from 'vitest';
import { veingraph } from '../../support/cli.js';

const run = (...args) => veingraph(args);

it('gives every command --json and an example', async () => {
  const commandsIn = (help) =>
    [
      ...help
        .split('Commands:')[1]
        .split('\n\n')[0]
        .matchAll(/^ {2}([a-z]+)/gm),
    ]
      .map((found) => found[1])
      .filter((name) => name !== 'help');
  const top = commandsIn((await run('--help')).stdout).filter((name) => name !== 'keys');
  const commands = [
    ...top.map((name) => [name]),
    ...commandsIn((await run('keys', '--help')).stdout).map((name) => ['keys', name]),
  ];
  expect(commands.length).toBeGreaterThan(20);
  for (const command of commands) {
    expect((await run(...command, '--help')).stdout).toMatch(
      new RegExp(`--json[^]*Example:\\n.*veingraph ${command.join(' ')}`),
    );
  }
});
