// Changing a subject's name and record.
import type { SubjectDetails } from '../server/schemas/results.js';
import { ApiError, send, sendJson, SUBJECT } from './api.js';
import { askWithForm } from './dialog.js';
import { button, field, html, nameOf, tick } from './dom.js';
import { GroupInput } from './group-input.js';
import { NameInput } from './name-input.js';
import { notice } from './states.js';
import { dayBounds, dayOf, timeOf } from './words.js';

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
    return Object.fromEntries([
      ...edited.flatMap(([name]) => (name.defaultValue ? [[name.defaultValue, null]] : [])),
      ...edited.flatMap(([name, { value }]) => (value.trim() ? [[name.value.trim(), value]] : [])),
    ]);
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

/** Sends only what the operator changed, so that what another desk has changed meanwhile stays. */
export function editRecord(record: SubjectDetails, known: readonly string[]): Promise<boolean> {
  const { subject } = record;
  const details = new DetailsInput(record.details);
  const groups = new GroupInput(known, record.groups);
  const groupsBefore = JSON.stringify(groups.value);
  const until = html('input', { type: 'date', value: record.until ? dayOf(record.until) : '' });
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
    if (unlock.checked) await send('DELETE', `${SUBJECT}/lock`, { subject });
    const changes = {
      details: Object.keys(details.changes).length > 0 ? details.changes : undefined,
      groups: JSON.stringify(groups.value) === groupsBefore ? undefined : groups.value,
      until: until.value === until.defaultValue ? undefined : (dayBounds(until.value).end ?? null),
      suspended: suspended.checked === record.suspended ? undefined : suspended.checked,
    };
    if (Object.values(changes).some((change) => change !== undefined))
      await sendJson('PATCH', SUBJECT, { subject }, changes);
  });
}

export function rename(subject: string): Promise<boolean> {
  const name = new NameInput();
  name.element.value = subject;
  const force = html('input', { type: 'checkbox' });
  const forceRow = html('div', { hidden: true }, tick(force, 'They are two people: use the name anyway'));
  const note = html('p', { class: 'muted' }, 'Their samples and their history in the audit trail stay.');
  return askWithForm(['Rename ', nameOf(subject)], [field('New name', name.element), note, forceRow], 'Rename', () =>
    sendJson('PATCH', SUBJECT, { subject }, { name: name.value, force: force.checked }).catch((error) => {
      force.checked = false;
      forceRow.hidden = !(error instanceof ApiError && error.problem.reason === 'similar-name');
      throw error;
    }),
  );
}
