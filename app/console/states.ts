// Empty, busy and error states, and the area in which they take turns.
import { ApiError } from './api.js';
import { button, type Child, fill, html } from './dom.js';
import { icon, type IconName } from './icons.js';

export type Tone = 'good' | 'warn' | 'bad';

export function emptyState(picture: IconName, title: string, ...text: Child[]): HTMLElement {
  return html('div', { class: 'state' }, icon(picture), html('strong', {}, title), html('p', {}, ...text));
}

export function badge(tone: Tone | undefined, text: Child): HTMLElement {
  return html('span', { class: `badge ${tone ?? ''}` }, text);
}

export function notice(tone: Tone, title: Child[], text: Child[], action?: Child): HTMLElement {
  const words = html('div', {}, html('h2', {}, ...title), html('p', {}, ...text), action);
  return html('div', { class: `notice ${tone}` }, icon(tone), words);
}

export const LIFT_A_LOCK = 'Lift the lock on a name with Edit under Subjects, and on a key under Keys.';

export const CHANGED_MEANWHILE =
  'Somebody has changed or erased this record since it was shown here. Look at it again before you go on.';

const TELL_THE_ADMINISTRATOR = 'If this lasts, tell whoever runs the server:';

/** For an operator, in place of the titles that the API has for programmers: what happened, and what to do. */
const TROUBLE: Record<string, [title: string, remedy?: string]> = {
  'bad-request': ['That cannot be used'],
  forbidden: ['This key may not do that'],
  'not-found': ['Not found'],
  conflict: ['That does not fit what is enrolled'],
  'too-large': ['The capture is too large', 'Choose a smaller image, or lower the resolution of the camera.'],
  'too-many-attempts': ['Locked after too many failures', LIFT_A_LOCK],
  'too-many-images': [
    'Locked after too many unusable captures',
    'Check the camera and the light. The key can be unlocked under Keys.',
  ],
  internal: ['Something went wrong on the server', TELL_THE_ADMINISTRATOR],
  busy: ['The server is busy', 'Try again in a moment.'],
  unavailable: ['The gallery cannot be used just now', TELL_THE_ADMINISTRATOR],
};

/** The API begins the refusal of a value with its path in the request. An operator needs the field's label instead. */
const FIELD_LABELS: [path: RegExp, label: string][] = [
  [/^The (?:changes|record): details\.(.+?): /, 'The detail "$1": '],
  [/^The (changes|record): cards(\.\d+)?: /, 'Cards: '],
  [/^(An API key|A key's changes): label: /, 'The label: '],
  [/^The (changes|record): details: /, 'Details: '],
  [/^The groups: \d+: /, 'A new group: '],
  [/^(before|The time to prune before|since|starts|until): /, 'The date: '],
];

const withLabels = (message: string): string =>
  FIELD_LABELS.reduce((text, [path, label]) => text.replace(path, label), message).replace(': expected ', ': give ');

export function errorNotice(error: unknown, retry?: () => unknown): HTMLElement {
  if (!(error instanceof ApiError)) return notice('bad', ['That did not work'], [(error as Error).message]);
  const { status, advice } = error.problem;
  if (error.kind === 'precondition-failed') return notice('bad', ['Nothing was changed'], [CHANGED_MEANWHILE]);
  if (advice) return notice('warn', ['This capture cannot be used'], [advice]);
  const [title, remedy] = TROUBLE[error.kind] ?? [error.problem.title];
  const mayPass = status === 0 || status === 429 || status >= 500;
  const again = mayPass && retry && button({ onclick: retry }, 'Try again');
  return notice('bad', [title], [remedy && `${remedy} `, withLabels(error.message)], again);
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
    fill(this.element, ...content);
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
    this.show(html('div', { class: 'state' }, html('div', { class: 'spinner' }), activity));
    this.element.setAttribute('aria-busy', 'true');
  }

  /** After a fault that may pass, it offers `retry`, which by default runs the task again. */
  async load(activity: string, task: () => Promise<Child[]>, retry?: () => unknown): Promise<void> {
    this.busy(activity);
    const turn = this.turn;
    const content = await task().catch((error) => [errorNotice(error, retry ?? (() => this.load(activity, task)))]);
    if (turn === this.turn) this.reveal(...content);
  }
}

/** Says how the last change to a list went, and has the list read again. */
export class MessageLine {
  readonly element = html('div', { role: 'status', tabindex: -1, hidden: true });

  constructor(private readonly refresh: () => Promise<void>) {}

  clear(): void {
    this.element.hidden = true;
  }

  /** A `change` that was cancelled resolves with nothing to say. Even so, it may have stored something before that. */
  async after(change: () => Promise<Child>): Promise<void> {
    const opener = document.activeElement?.ariaLabel;
    const outcome = await change().catch((error) => errorNotice(error));
    if (!outcome && document.querySelector('dialog[open]')) return;
    if (outcome) {
      fill(this.element, outcome);
      this.element.hidden = false;
      this.element.focus();
    }
    await this.refresh();
    // The button that opened the dialog has been made anew with its row.
    if (opener && document.activeElement?.matches('body, [aria-live]'))
      [...document.querySelectorAll('button')].find(({ ariaLabel }) => ariaLabel === opener)?.focus();
  }
}
