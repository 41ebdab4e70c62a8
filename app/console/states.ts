// Empty, busy and error states, and the area in which they take turns.
import { ApiError } from './api.js';
import { button, type Child, div, fill, fillOrHide, html, once } from './dom.js';
import { icon, type IconName } from './icons.js';

export type Tone = 'good' | 'warn' | 'bad';

export function emptyState(picture: IconName, title: string, ...text: Child[]): HTMLElement {
  return div('state', icon(picture), html('strong', {}, title), html('p', {}, text));
}

export function badge(tone: Tone | undefined, text: Child): HTMLElement {
  return html('span', { class: `badge ${tone ?? ''}` }, text);
}

export function notice(tone: Tone, title: Child, text: Child, action?: Child): HTMLElement {
  const words = html('div', {}, html('h2', {}, title), html('p', {}, text), action);
  return div(`notice ${tone}`, icon(tone), words);
}

export const LIFT_A_LOCK = 'Lift the lock on a name with Edit under Subjects, and on a key under Keys.';

export const CHANGED_MEANWHILE =
  'Somebody has changed or erased this record since it was shown here. Look at it again before you go on.';

const TELL_THE_ADMINISTRATOR = 'If this lasts, tell whoever runs the server:';

/** For an operator, in place of the titles that the API has for programmers: what happened, and what to do. */
const TROUBLE: Record<string, { title: string; remedy?: string }> = {
  'bad-request': { title: 'That cannot be used' },
  forbidden: { title: 'This key may not do that' },
  'not-found': { title: 'Not found' },
  conflict: { title: 'That does not fit what is enrolled' },
  'too-large': {
    title: 'The capture is too large',
    remedy: 'Choose a smaller image, or lower the resolution of the camera.',
  },
  'too-many-attempts': { title: 'Locked after too many failures', remedy: LIFT_A_LOCK },
  'too-many-images': {
    title: 'Locked after too many unusable captures',
    remedy: 'Check the camera and the light. The key can be unlocked under Keys.',
  },
  internal: { title: 'Something went wrong on the server', remedy: TELL_THE_ADMINISTRATOR },
  busy: { title: 'The server is busy', remedy: 'Try again in a moment.' },
  unavailable: { title: 'The gallery cannot be used just now', remedy: TELL_THE_ADMINISTRATOR },
};

/** The API begins the refusal of a value with its path in the request. An operator needs the field's label instead. */
const FIELD_LABELS: { path: RegExp; label: string }[] = [
  { path: /^The (?:changes|record): details\.(.+?): /, label: 'The detail "$1": ' },
  { path: /^The (changes|record): cards(\.\d+)?: /, label: 'Cards: ' },
  { path: /^(An API key|A key's changes): label: /, label: 'The label: ' },
  { path: /^The (changes|record): details: /, label: 'Details: ' },
  { path: /^The groups: \d+: /, label: 'A new group: ' },
  { path: /^(before|The time to prune before|since|starts|until): /, label: 'The date: ' },
];

const withLabels = (message: string): string =>
  FIELD_LABELS.reduce((text, { path, label }) => text.replace(path, label), message).replace(': expected ', ': give ');

export function errorNotice(error: unknown, retry?: () => unknown): HTMLElement {
  if (!(error instanceof ApiError)) return notice('bad', 'That did not work', (error as Error).message);
  const { status, advice } = error.problem;
  if (error.kind === 'precondition-failed') return notice('bad', 'Nothing was changed', CHANGED_MEANWHILE);
  if (advice) return notice('warn', 'This capture cannot be used', advice);
  const { title, remedy } = TROUBLE[error.kind] ?? { title: error.problem.title };
  const mayPass = status === 0 || status === 429 || status >= 500;
  const again = mayPass && retry && button({ onclick: retry }, 'Try again');
  return notice('bad', title, [remedy && `${remedy} `, withLabels(error.message)], again);
}

/** Shows the outcome of the latest task only: a slow answer never appears beside a later capture. */
export class Outlet {
  readonly element = html('div', { class: 'stack', 'aria-live': 'polite', tabindex: -1 });
  onLoaded?: () => void;
  private turn = 0;

  constructor(...content: Child[]) {
    this.show(...content);
  }

  get isBusy(): boolean {
    return this.element.hasAttribute('aria-busy');
  }

  show(...content: Child[]): void {
    this.turn++;
    this.element.removeAttribute('aria-busy');
    this.takeFocusFrom(this.element);
    fill(this.element, content);
  }

  /** Call before a control is removed or disabled, which would send the focus back to the top of the page. */
  takeFocusFrom(control: Element): void {
    if (control.contains(document.activeElement)) this.element.focus({ preventScroll: true });
  }

  /** Shows an outcome, and brings it into view. */
  reveal(...content: Child[]): void {
    this.show(...content);
    this.onLoaded?.();
  }

  busy(activity: string): void {
    this.show(div('state', div('spinner'), activity));
    this.element.setAttribute('aria-busy', 'true');
  }

  /** After a fault that may pass, it offers `retry`, which by default runs the task again. */
  async load(activity: string, task: () => Promise<Child>, retry?: () => unknown): Promise<void> {
    this.busy(activity);
    const turn = this.turn;
    const content = await task().catch((error) => errorNotice(error, retry ?? (() => this.load(activity, task))));
    if (turn === this.turn) this.reveal(content);
  }
}

/** Says how the last change to a list went, and has the list read again. */
export class MessageLine {
  readonly element = html('div', { role: 'status', tabindex: -1, hidden: true });

  constructor(private readonly refresh: () => Promise<void>) {}

  clear(): void {
    this.element.hidden = true;
  }

  /** A button that makes a change. `attributes` give it a class, or a fuller label than its text. */
  button(text: string, change: () => Promise<Child>, attributes: Record<string, string> = {}): HTMLElement {
    return button({ ...attributes, onclick: once(() => this.after(change)) }, text);
  }

  /** A `change` that was cancelled resolves with nothing to say. Even so, it may have stored something before that. */
  private async after(change: () => Promise<Child>): Promise<void> {
    const opener = document.activeElement?.ariaLabel;
    const outcome = await change().catch((error) => errorNotice(error));
    if (!outcome && document.querySelector('dialog[open]')) return;
    if (outcome) {
      fillOrHide(this.element, outcome);
      this.element.focus();
    }
    await this.refresh();
    // The button that opened the dialog has been made anew with its row.
    if (opener && document.activeElement?.matches('body, [aria-live]'))
      [...document.querySelectorAll('button')].find(({ ariaLabel }) => ariaLabel === opener)?.focus();
  }
}

/** Returns null for a page without rows. */
export type LoadPage = (cursor?: number) => Promise<{ content: Child; next: number | null } | null>;

/** A list that the server pages by cursor. Going back retraces the cursors that led here. */
export class Pager {
  readonly element: HTMLElement;
  private readonly outlet = new Outlet();
  private readonly position = html('span', { class: 'muted' });
  private readonly back = button({ onclick: () => this.turnTo(this.trail.slice(0, -1)) }, 'Previous');
  private readonly forward = button({ onclick: () => this.next && this.turnTo([...this.trail, this.next]) }, 'Next');
  private readonly controls = html('div', { class: 'row end', hidden: true }, this.position, this.back, this.forward);
  /** The cursors of the pages after the first, up to the one shown. */
  private trail: number[] = [];
  private next: number | null = null;

  constructor(
    private readonly loadPage: LoadPage,
    private readonly whenEmpty: () => Child,
  ) {
    this.element = div('stack', this.outlet.element, this.controls);
  }

  restart(): Promise<void> {
    return this.turnTo([]);
  }

  refresh(): Promise<void> {
    return this.turnTo([...this.trail]);
  }

  private turnTo(trail: number[]): Promise<void> {
    this.trail = trail;
    this.next = null;
    return this.outlet.load('Loading…', async () => {
      const page = await this.loadPage(trail.at(-1));
      if (trail !== this.trail) return null;
      // The last row of the last page was erased.
      if (!page && trail.length > 0) void this.turnTo(trail.slice(0, -1));
      else this.showControls(page?.next ?? null);
      return page ? page.content : this.whenEmpty();
    });
  }

  private showControls(next: number | null): void {
    const focused = document.activeElement;
    this.next = next;
    this.position.textContent = `Page ${this.trail.length + 1}`;
    this.back.disabled = this.trail.length === 0;
    this.forward.disabled = next === null;
    this.controls.hidden = this.back.disabled && this.forward.disabled;
    if (focused === this.forward && this.forward.disabled) this.back.focus();
    if (focused === this.back && this.back.disabled) this.forward.focus();
  }
}
