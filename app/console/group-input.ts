import type { GroupList } from '../server/schemas/results.js';
import { get } from './api.js';
import { field, html, nameOf, tick } from './dom.js';

export async function knownGroups(): Promise<string[]> {
  return (await get<GroupList>('groups')).groups.map(({ group }) => group);
}

/** Groups are ticked and not typed, since a misspelt one would shut a person out unnoticed. */
export class GroupInput {
  readonly element: HTMLElement;
  private readonly boxes: HTMLInputElement[];
  private readonly before: string;
  private readonly added = html('input', { autocomplete: 'off' });

  constructor(known: readonly string[], chosen: readonly string[] = []) {
    this.boxes = [...new Set([...known, ...chosen])].map((value) =>
      html('input', { type: 'checkbox', value, checked: chosen.includes(value) }),
    );
    this.before = JSON.stringify(this.value);
    const ticks = this.boxes.map((box) => tick(box, nameOf(box.value)));
    this.element = html(
      'fieldset',
      { class: 'stack tight' },
      html('legend', { class: 'label' }, 'Groups'),
      html('div', { class: 'row' }, ...ticks),
      field('A new group', this.added),
    );
  }

  /** The groups, if the operator has changed them. */
  get change(): string[] | undefined {
    return JSON.stringify(this.value) === this.before ? undefined : this.value;
  }

  get value(): string[] {
    return [...this.boxes.filter(({ checked }) => checked), this.added]
      .map(({ value }) => value.trim())
      .filter(Boolean);
  }
}
