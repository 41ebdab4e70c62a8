import type { Command } from 'commander';
import type { Door } from '../../../gallery/door-report.js';
import { addGalleryCommand, type GalleryFlags, withGallery } from '../gallery/options.js';
import { counted, oneLine, print } from '../output.js';

function figuresText({ visits, matched, score, quality, advice }: Door['day']): string {
  return [
    counted(visits, 'visit'),
    matched !== null && `${Math.round(100 * matched)}% matched`,
    score !== null && `usual score ${score}`,
    quality !== null && `usual quality ${quality}`,
    advice && `most frequent advice ${advice.reason} (${advice.visits})`,
  ]
    .filter(Boolean)
    .join(', ');
}

function linesOf({ id, label, name, status, lastHeard, faults, day, week }: Door): string[] {
  return [
    `${label ?? name ?? id} (${id}): ${status}, ${lastHeard ? `last heard ${lastHeard}` : 'never heard'}`,
    ...faults.map(({ fault, detail }) => `  fault: ${fault} ${detail ?? ''}`.trimEnd()),
    `  last day: ${figuresText(day)}`,
    `  last week: ${figuresText(week)}`,
  ].map(oneLine);
}

export function addDoorsCommand(program: Command): void {
  const purpose = 'show whether each door is working, and how its visits went';
  addGalleryCommand(program, 'doors', purpose, 'doors --db site.db').action(async (flags: GalleryFlags) => {
    const doors = await withGallery(flags, (gallery) => gallery.doors.list());
    print(flags, doors, doors.flatMap(linesOf).join('\n') || 'There are no doors.');
  });
}
