import type { SubjectPage, SubjectSummary } from '../server/schemas/results.js';
import { get } from './api.js';
import { button, fill, html, muted, nameOf } from './dom.js';

/** As many as fit beside the picture. Typing narrows them down. */
const SHOWN = 8;

/** Those who are still to be enrolled, to pick from, so that no name is typed a second time. */
export class WaitingList {
  private readonly people = html('div', { class: 'row chips' });
  readonly element = html(
    'div',
    { class: 'stack tight', hidden: true },
    html('h3', {}, 'Still to be enrolled'),
    this.people,
  );
  private turn = 0;

  constructor(private readonly onPick: (person: SubjectSummary) => void) {}

  async show(search = ''): Promise<void> {
    const turn = ++this.turn;
    // Without the list, a name can still be typed.
    const page = await get<SubjectPage>('subjects', { unenrolled: true, search, limit: SHOWN }).catch(() => undefined);
    if (turn !== this.turn) return;
    const buttons = (page?.subjects ?? []).map((person) => {
      // Where subjects are numbers, a detail holds the name.
      const [detail] = Object.values(person.details);
      return button({ onclick: () => this.onPick(person) }, nameOf(person.subject), detail && muted(nameOf(detail)));
    });
    fill(this.people, ...buttons, Boolean(page?.next) && muted('Type to find others.'));
    this.element.hidden = buttons.length === 0;
  }
}
