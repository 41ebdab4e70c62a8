import type { Door } from '../../../gallery/door-report.js';
import { galleryCommand, type GalleryFlags, withGallery } from '../gallery/options.js';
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

async function list(flags: GalleryFlags): Promise<void> {
  const doors = await withGallery(flags, (gallery) => gallery.doors.list());
  print(flags, doors, doors.flatMap(linesOf).join('\n') || 'There are no doors.');
}

export const commands = [
  galleryCommand('doors', 'show whether each door is working, and how its visits went', 'doors --db site.db').action(
    list,
  ),
];
