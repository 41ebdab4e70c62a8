import type { Command } from 'commander';
import { addKeyCommands } from './keys.js';
import { addServeCommand } from './serve.js';

export { serveDemo } from './demo.js';

export function addServiceCommands(program: Command): void {
  addServeCommand(program);
  addKeyCommands(program);
}
