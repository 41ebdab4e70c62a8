import type { Status } from '../server/schemas/results.js';
import { type Child, div, html } from './dom.js';
import type { Outlet } from './states.js';

export interface PageContext {
  readonly status: Status;
  /** Aborted when the operator leaves the page. */
  readonly left: AbortSignal;
  /** Tells an outcome that arrives after the operator has moved on, above whichever page is open then. */
  announce(outcome: HTMLElement): void;
}

/** The controls beside what they lead to; on a narrow screen above it, where a result is scrolled to unless the camera is live. */
export function workbench(controls: Child, outlet: Outlet): HTMLElement {
  const outcome = html('section', { class: 'card', 'aria-label': 'Result' }, outlet.element);
  const capture = html('section', { class: 'card stack', 'aria-label': 'Capture' }, controls);
  outlet.onLoaded = () => {
    if (outcome.offsetTop === capture.offsetTop) return;
    if (capture.querySelector('video:not(.inset)')) capture.scrollIntoView({ block: 'start' });
    else if (outcome.getBoundingClientRect().top > innerHeight / 2) outcome.scrollIntoView({ block: 'nearest' });
  };
  return div('columns', capture, outcome);
}
