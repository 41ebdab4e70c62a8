import type { Door } from '../../../gallery/door-report.js';
import type { DoorList } from '../../server/schemas/results.js';
import { oneLine } from '../../shared/display.js';
import { aimDoor } from '../aim-view.js';
import { get } from '../api.js';
import { button, type Child, div, fill, html, muted, nameOf, once, table } from '../dom.js';
import { codeWords, reasonWords, timeOf } from '../words.js';
import { doorTitle } from '../door-camera.js';
import type { Page } from '../page.js';
import { badge, emptyState, errorNotice, Outlet, type Tone } from '../states.js';

/** As often as doors report. */
const REFRESH_MS = 5000;

const STATUSES: Record<Door['status'], { tone: Tone; words: string }> = {
  online: { tone: 'good', words: 'Online' },
  fault: { tone: 'warn', words: 'Fault' },
  offline: { tone: 'bad', words: 'Offline' },
};

function figuresRow(period: string, { visits, matched, score, quality, advice }: Door['day']): Child[] {
  const share = matched === null ? null : `${Math.round(100 * matched)}%`;
  const frequent = advice && `${reasonWords(advice.reason)} (${advice.visits})`;
  return [period, ...[visits, share, score, quality, frequent].map((value) => String(value ?? '–'))];
}

function stateOf(door: Door): Child[] {
  const { status, lastHeard, faults, day, week } = door;
  const { tone, words } = STATUSES[status];
  const heard = lastHeard ? muted('Last heard ', timeOf(lastHeard)) : muted('Never heard');
  const headings = ['Period', 'Visits', 'Matched', 'Usual score', 'Usual quality', 'Most frequent advice'];
  return [
    div('row', html('h2', {}, nameOf(doorTitle(door))), badge(tone, words), heard),
    ...faults.map(({ fault, detail }) =>
      html('p', {}, html('strong', {}, `${codeWords(fault)}. `), oneLine(detail ?? '')),
    ),
    table('Visits', headings, [figuresRow('Last day', day), figuresRow('Last week', week)]),
  ];
}

/** The state is drawn anew at each refresh, and the controls stay, so that they keep the focus and the picture. */
class DoorCard {
  readonly element: HTMLElement;
  private readonly state = div('stack tight');
  private readonly view = new Outlet();
  private readonly toggle = button({ onclick: once(() => this.switchAiming()) }, 'Aim');
  private aiming?: AbortController;

  constructor(
    private readonly door: Door,
    private readonly left: AbortSignal,
  ) {
    const tools = div('row', this.toggle, muted('The door opens for nobody while it is aimed.'));
    const attributes = { class: 'card stack', 'aria-label': oneLine(doorTitle(door)) };
    this.element = html('section', attributes, this.state, tools, this.view.element);
  }

  show(door: Door): void {
    fill(this.state, ...stateOf(door));
  }

  private async switchAiming(): Promise<void> {
    if (this.aiming) {
      this.aiming.abort();
      return this.view.show();
    }
    this.aiming = new AbortController();
    this.toggle.textContent = 'Stop aiming';
    await aimDoor(this.door.id, this.view, AbortSignal.any([this.left, this.aiming.signal]));
    this.aiming = undefined;
    this.toggle.textContent = 'Aim';
  }
}

export const doorsPage: Page = {
  name: 'doors',
  title: 'Doors',
  purpose: 'See whether each door is working, and how well people get through it.',
  render({ left }) {
    const cards = new Map<string, DoorCard>();
    const notices = new Outlet();
    const list = div('stack');
    async function refresh(): Promise<void> {
      const { doors } = await get<DoorList>('doors');
      for (const door of doors) {
        const card = cards.get(door.id) ?? new DoorCard(door, left);
        cards.set(door.id, card);
        card.show(door);
        if (!card.element.parentNode) list.append(card.element);
      }
      for (const [id, card] of cards) if (!doors.some((door) => door.id === id)) card.element.remove();
      notices.show(doors.length === 0 && emptyState('doors', 'There are no doors', 'Make a terminal key under Keys.'));
      list.hidden = false;
    }
    async function keepFresh(): Promise<void> {
      if (left.aborted) return;
      await refresh().catch((error) => {
        // What was last read would pass for the present.
        list.hidden = true;
        notices.show(errorNotice(error));
      });
      setTimeout(keepFresh, REFRESH_MS);
    }
    notices.busy('Loading…');
    void keepFresh();
    return div('stack', notices.element, list);
  },
};
