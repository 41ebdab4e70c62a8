import type { Status } from '../server/schemas/results.js';
import { type Child, html } from './dom.js';
import type { IconName } from './icons.js';

export interface PageContext {
  readonly status: Status;
  /** Aborted when the operator leaves the page. */
  readonly left: AbortSignal;
}

export interface Page {
  /** The page's address after `#/`, and its icon. */
  readonly name: IconName;
  readonly title: string;
  readonly purpose: string;
  render(context: PageContext): Child;
}

/** The controls beside what they lead to; on a narrow screen, above it. */
export function workbench(controls: Child[], outcome: HTMLElement): HTMLElement {
  return html(
    'div',
    { class: 'columns' },
    html('section', { class: 'card stack', 'aria-label': 'Capture' }, ...controls),
    html('section', { class: 'card', 'aria-label': 'Result' }, outcome),
  );
}
