// Empty, busy and error states, and the area in which they take turns.
import { ApiError } from './api.js';
import { button, type Child, fill, html } from './dom.js';
import { icon, type IconName } from './icons.js';

export type Tone = 'good' | 'warn' | 'bad';

export function emptyState(picture: IconName, title: string, ...text: Child[]): HTMLElement {
  return html('div', { class: 'state' }, icon(picture), html('strong', {}, title), html('p', {}, ...text));
}

export function notice(tone: Tone, title: Child[], text: Child[], action?: Child): HTMLElement {
  const words = html('div', {}, html('h2', {}, ...title), html('p', {}, ...text), action);
  return html('div', { class: `notice ${tone}` }, icon(tone), words);
}

export function errorNotice(error: unknown, retry?: () => unknown): HTMLElement {
  if (!(error instanceof ApiError)) return notice('bad', ['That did not work'], [(error as Error).message]);
  const { status, title, detail, advice } = error.problem;
  if (advice) return notice('warn', ['This capture cannot be used'], [advice]);
  const mayPass = status === 0 || status === 429 || status >= 500;
  return notice('bad', [title], [detail], mayPass && retry && button({ onclick: retry }, 'Try again'));
}

/** Shows the outcome of the latest task only: a slow answer never appears beside a later capture. */
export class Outlet {
  readonly element = html('div', { class: 'stack', 'aria-live': 'polite' });
  onLoaded?: () => void;
  private turn = 0;

  constructor(...content: Child[]) {
    this.show(...content);
  }

  show(...content: Child[]): void {
    this.turn++;
    this.element.removeAttribute('aria-busy');
    fill(this.element, ...content);
  }

  async load(activity: string, task: () => Promise<Child[]>): Promise<void> {
    this.show(html('div', { class: 'state' }, html('div', { class: 'spinner' }), activity));
    this.element.setAttribute('aria-busy', 'true');
    const turn = this.turn;
    const content = await task().catch((error) => [errorNotice(error, () => this.load(activity, task))]);
    if (turn !== this.turn) return;
    this.show(...content);
    this.onLoaded?.();
  }
}
