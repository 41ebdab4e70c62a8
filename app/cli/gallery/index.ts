import type { Command } from 'commander';

export function addGalleryCommands(program: Command): void {
  void program;
}
