import type { Hand } from '../../../db/names.js';

/** A name or a path, kept from posing as a further line of output. */
export function oneLine(text: string): string {
  return text.replaceAll('\n', '\\n');
}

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
