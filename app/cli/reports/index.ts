import type { Command } from 'commander';
import { addEvaluate } from './evaluate.js';
import { addExtract } from './extract.js';
import { addReport } from './report.js';

export function addReportCommands(program: Command): void {
  addEvaluate(program);
  addReport(program);
  addExtract(program);
}
