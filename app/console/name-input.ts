import { html } from './dom.js';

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
