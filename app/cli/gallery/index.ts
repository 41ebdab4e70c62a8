import type { Command } from 'commander';
import { addDecisionCommands } from './decide.js';
import { addEnrollCommand } from './enroll.js';
import { addMaintenanceCommands } from './maintenance.js';
import { addSubjectCommands } from './subjects.js';

export function addGalleryCommands(program: Command): void {
  addEnrollCommand(program);
  addDecisionCommands(program);
  addSubjectCommands(program);
  addMaintenanceCommands(program);
}
