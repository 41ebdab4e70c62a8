import type { Command } from 'commander';
import { addAuditCommands } from './audit.js';
import { addDecisionCommands } from './decide.js';
import { addEnrollCommand } from './enroll.js';
import { addMaintenanceCommands } from './maintenance.js';
import { addSubjectCommands } from './subjects.js';
import { addUpdateCommand } from './update.js';

export function addGalleryCommands(program: Command): void {
  addEnrollCommand(program);
  addDecisionCommands(program);
  addSubjectCommands(program);
  addUpdateCommand(program);
  addAuditCommands(program);
  addMaintenanceCommands(program);
}
