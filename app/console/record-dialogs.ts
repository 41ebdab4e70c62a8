// Changing a subject's name and record.
import type { SubjectDetails } from '../server/schemas/results.js';
import { oneLine } from '../shared/display.js';
import { ApiError, send, sendJson, SUBJECT } from './api.js';
import { askWithForm } from './dialog.js';
import { button, field, html, nameOf, tick } from './dom.js';
import { GroupInput } from './group-input.js';
import { NameInput } from './name-input.js';
import { notice } from './states.js';
import { dayOf, TIME_ZONE, timeOf } from './words.js';

/** An end date outside these years is a slip of the keyboard. Personnel systems write the last one for "never". */
const PLAUSIBLE_END = { firstYear: 2000, yearsAhead: 100, never: '9999-12-31' };

/** Null for no end. */
function checkedEndDate(day: string): string | null {
  const { firstYear, yearsAhead, never } = PLAUSIBLE_END;
  const year = parseInt(day);
  if (day === '' || day === never || (year >= firstYear && year <= new Date().getFullYear() + yearsAhead))
    return day || null;
  throw new Error(`Check the year of the last day of access, which is ${year}. For no end, leave the date empty.`);
}

class DetailsInput {
  readonly element: HTMLElement;
  private readonly rows = html('div', { class: 'stack tight' });
  private readonly pairs: [HTMLInputElement, HTMLInputElement][] = [];

  constructor(details: Record<string, string>) {
    for (const [name, value] of Object.entries(details)) this.add(name, value);
    const more = button({ class: 'quiet', onclick: () => this.add('', '').focus() }, 'Add a detail');
    const legend = html('legend', { class: 'label' }, 'Details');
    this.element = html('fieldset', { class: 'stack tight' }, legend, this.rows, html('div', {}, more));
  }

  /** Only what was edited, with null for a detail that was emptied or renamed. */
  get changes(): Record<string, string | null> {
    const edited = this.pairs.filter((pair) => pair.some(({ value, defaultValue }) => value !== defaultValue));
    for (const pair of edited) this.checkName(pair);
    return Object.fromEntries([
      ...edited.flatMap(([name]) => (name.defaultValue ? [[name.defaultValue, null]] : [])),
      ...edited.flatMap(([name, { value }]) => (value.trim() ? [[name.value.trim(), value]] : [])),
    ]);
  }

  private checkName([name, value]: [HTMLInputElement, HTMLInputElement]): void {
    const plain = (input: HTMLInputElement): string => input.value.trim().toLowerCase();
    if (!plain(value)) return;
    if (!plain(name)) throw new Error(`The detail "${oneLine(value.value)}" needs a name.`);
    const isRepeated = this.pairs.some(
      (other) => other[0] !== name && plain(other[0]) === plain(name) && plain(other[1]),
    );
    if (isRepeated)
      throw new Error(`Two details are named "${oneLine(name.value.trim())}". Rename or empty one of them.`);
  }

  private add(...texts: [string, string]): HTMLInputElement {
    const [name, value] = ['Name of the detail', 'Its value'].map((label, index) =>
      html('input', { value: texts[index], placeholder: label, 'aria-label': label, autocomplete: 'off' }),
    );
    this.pairs.push([name, value]);
    this.rows.append(html('div', { class: 'pair-of-fields' }, name, value));
    return name;
  }
}

/** Sends only what the operator changed, and only if no other desk has changed the record meanwhile. */
export function editRecord(record: SubjectDetails, known: readonly string[]): Promise<boolean> {
  const { subject, version } = record;
  const details = new DetailsInput(record.details);
  const groups = new GroupInput(known, record.groups);
  const until = html('input', { type: 'date', value: record.until ? dayOf(record.until) : '' });
  const untilBefore = until.value;
  const suspended = html('input', { type: 'checkbox', checked: record.suspended });
  const unlock = html('input', { type: 'checkbox' });
  const fields = [
    record.lockedUntil &&
      notice(
        'warn',
        ['Locked after too many failures'],
        ['Until ', timeOf(record.lockedUntil), '.'],
        tick(unlock, 'Lift the lock'),
      ),
    details.element,
    groups.element,
    field('Last day of access', until),
    tick(suspended, 'Suspended: their hand matches nowhere'),
  ];
  return askWithForm(['Record of ', nameOf(subject)], fields, 'Save', async () => {
    const changes = {
      details: Object.keys(details.changes).length > 0 ? details.changes : undefined,
      groups: groups.change,
      until: until.value === untilBefore ? undefined : checkedEndDate(until.value),
      suspended: suspended.checked === record.suspended ? undefined : suspended.checked,
    };
    if (Object.values(changes).some((change) => change !== undefined)) {
      await sendJson('PATCH', SUBJECT, { subject, timeZone: TIME_ZONE }, changes, { version });
    }
    if (unlock.checked) await send('DELETE', `${SUBJECT}/lock`, { subject });
  });
}

export function rename({ subject, version }: SubjectDetails): Promise<boolean> {
  const name = new NameInput();
  name.element.value = subject;
  const force = html('input', { type: 'checkbox' });
  const forceRow = html('div', { hidden: true }, tick(force, 'They are two people: use the name anyway'));
  const note = html('p', { class: 'muted' }, 'Their samples, their history in the audit trail and any lock stay.');
  return askWithForm(['Rename ', nameOf(subject)], [field('New name', name.element), note, forceRow], 'Rename', () =>
    sendJson('PATCH', SUBJECT, { subject }, { name: name.value, force: force.checked }, { version }).catch((error) => {
      force.checked = false;
      forceRow.hidden = !(error instanceof ApiError && error.problem.reason === 'similar-name');
      throw error;
    }),
  );
}
