import type { Door } from '../../../gallery/door-report.js';
import type { DoorList } from '../../server/schemas/results.js';
import { oneLine } from '../../shared/display.js';
import { aimDoor } from '../aim-view.js';
import { get } from '../api.js';
import { button, type Child, div, fill, html, muted, nameOf, once, table } from '../dom.js';
import { codeWords, reasonWords, timeOf } from '../words.js';
import { doorTitle } from '../door-camera.js';
import type { PageContext } from '../page.js';
import { badge, emptyState, errorNotice, Outlet, type Tone } from '../states.js';

/** As often as doors report. */
const REFRESH_MS = 5000;

const TONES: Record<Door['status'], Tone> = { online: 'good', fault: 'warn', offline: 'bad' };

function figuresRow(period: string, { visits, matched, score, quality, advice }: Door['day']): Child[] {
  const share = matched === null ? null : `${Math.round(100 * matched)}%`;
  const frequent = advice && `${reasonWords(advice.reason)} (${advice.visits})`;
  return [period, ...[visits, share, score, quality, frequent].map((value) => String(value ?? '–'))];
}

function stateOf(door: Door): Child[] {
  const { status, lastHeard, faults, day, week } = door;
  const heard = lastHeard ? muted('Last heard ', timeOf(lastHeard)) : muted('Never heard');
  const headings = ['Period', 'Visits', 'Matched', 'Usual score', 'Usual quality', 'Most frequent advice'];
  return [
    div('row', html('h2', {}, nameOf(doorTitle(door))), badge(TONES[status], codeWords(status)), heard),
    ...faults.map(({ fault, detail }) =>
      html('p', {}, html('strong', {}, `${codeWords(fault)}. `), oneLine(detail ?? '')),
    ),
    table('Visits', headings, [figuresRow('Last day', day), figuresRow('Last week', week)]),
  ];
}

/** The state is drawn anew at each refresh, and the controls stay, so that they keep the focus and the picture. */
function doorCard(door: Door, left: AbortSignal): { element: HTMLElement; state: HTMLElement } {
  const state = div('stack tight');
  const view = new Outlet();
  const toggle = button({ onclick: once(switchAiming) }, 'Aim');
  let aiming: AbortController | undefined;
  async function switchAiming(): Promise<void> {
    if (aiming) {
      aiming.abort();
      return view.show();
    }
    aiming = new AbortController();
    toggle.textContent = 'Stop aiming';
    await aimDoor(door.id, view, AbortSignal.any([left, aiming.signal]));
    aiming = undefined;
    toggle.textContent = 'Aim';
  }
  const tools = div('row', toggle, muted('The door opens for nobody while it is aimed.'));
  const attributes = { class: 'card stack', 'aria-label': oneLine(doorTitle(door)) };
  return { element: html('section', attributes, state, tools, view.element), state };
}

export function doorsPage({ left }: PageContext): Child {
  const cards = new Map<string, ReturnType<typeof doorCard>>();
  const notices = new Outlet();
  const list = div('stack');
  async function refresh(): Promise<void> {
    const { doors } = await get<DoorList>('doors');
    for (const door of doors) {
      const card = cards.get(door.id) ?? doorCard(door, left);
      cards.set(door.id, card);
      fill(card.state, stateOf(door));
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
}
