// The fields that several forms share.
import type { GroupList } from '../server/schemas/results.js';
import { get } from './api.js';
import { type Child, div, field, fieldset, html, nameOf, tick } from './dom.js';

/** The field for a subject's name. The browser is told to remember none, since an erased name must be gone. */
export class NameInput {
  readonly element = html('input', {
    required: true,
    pattern: String.raw`.*\S.*`,
    title: 'A name cannot be blank.',
    autocomplete: 'off',
    spellcheck: 'false',
    dir: 'auto',
  });
  private suggested = '';

  get value(): string {
    return this.element.value.trim();
  }

  /** Fills in the demo's name for a hand, unless the operator has typed one. True if it did. */
  suggest(name: string | undefined): boolean {
    if (name === undefined || !['', this.suggested].includes(this.value)) return false;
    this.element.value = this.suggested = name;
    return true;
  }
}

export async function knownGroups(): Promise<string[]> {
  return (await get<GroupList>('groups')).groups.map(({ group }) => group);
}

export const checkbox = (checked?: boolean, value?: string): HTMLInputElement =>
  html('input', { type: 'checkbox', value, checked });

export const tickedOf = (boxes: readonly HTMLInputElement[]): string[] =>
  boxes.filter(({ checked }) => checked).map(({ value }) => value);

/** Part of a form. `change` gives what the operator has edited, or undefined, and throws at what cannot be saved. */
export interface Editor<Change> {
  readonly element: Child;
  change(): Change | undefined;
}

/** Groups are ticked and not typed, since a misspelt one would shut a person out unnoticed. */
export function groupEditor(known: readonly string[], chosen: readonly string[] = []): Editor<string[]> {
  const boxes = [...new Set([...known, ...chosen])].map((group) => checkbox(chosen.includes(group), group));
  const added = html('input', { autocomplete: 'off' });
  const groups = (): string[] => [...tickedOf(boxes), added.value].map((group) => group.trim()).filter(Boolean);
  const before = JSON.stringify(groups());
  const ticks = div('row', ...boxes.map((box) => tick(box, nameOf(box.value))));
  return {
    element: fieldset('stack tight', 'Groups', ticks, field('A new group', added)),
    change: () => (JSON.stringify(groups()) === before ? undefined : groups()),
  };
}
