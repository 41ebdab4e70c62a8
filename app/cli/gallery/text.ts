import type { Hand } from '../../../db/names.js';
import { oneLine } from '../output.js';

export function who(subject: string, hand: Hand | null): string {
  return oneLine(hand ? `${subject}, ${hand} hand` : subject);
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function contents(gallery: { subjects: number; hands: number; samples: number }): string {
  return [
    counted(gallery.subjects, 'subject'),
    counted(gallery.hands, 'hand'),
    counted(gallery.samples, 'sample'),
  ].join(', ');
}
