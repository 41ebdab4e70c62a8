// Adding a subject, and changing their name and record.
import type { SubjectDetails } from '../server/schemas/results.js';
import { oneLine } from '../shared/display.js';
import { ApiError, CHANGE_TIMEOUT_MS, findSubject, send, sendJson, SUBJECT } from './api.js';
import { askWithForm } from './dialog.js';
import { button, type Child, field, html, nameOf, tick } from './dom.js';
import { GroupInput } from './group-input.js';
import { NameInput } from './name-input.js';
import { CHANGED_MEANWHILE, notice } from './states.js';
import { dayOf, TIME_ZONE, timeOf } from './words.js';

/** A date outside these years is a slip of the keyboard. Personnel systems write the last one for "never". */
const PLAUSIBLE = { firstYear: 2000, yearsAhead: 100, never: '9999-12-31' };

class DayInput {
  readonly element: HTMLElement;
  private readonly input: HTMLInputElement;

  constructor(
    private readonly label: string,
    stored: string | null = null,
  ) {
    this.input = html('input', { type: 'date', value: stored ? dayOf(stored) : '' });
    this.element = field(label, this.input);
  }

  /** Undefined if it was not edited, and null if it was emptied. */
  get change(): string | null | undefined {
    const { firstYear, yearsAhead, never } = PLAUSIBLE;
    const { value: day, defaultValue } = this.input;
    if (day === defaultValue) return undefined;
    const year = parseInt(day);
    if (day === '' || day === never || (year >= firstYear && year <= new Date().getFullYear() + yearsAhead))
      return day || null;
    throw new Error(`Check the year of the ${this.label.toLowerCase()}, which is ${year}. For none, leave it empty.`);
  }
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

/** All that can be changed of a record, but the name. */
class RecordFields {
  readonly elements: HTMLElement[];
  private readonly details: DetailsInput;
  private readonly groups: GroupInput;
  private readonly cards: HTMLInputElement;
  private readonly starts: DayInput;
  private readonly until: DayInput;
  private readonly suspended: HTMLInputElement;

  constructor(record: Partial<SubjectDetails>, knownGroups: readonly string[]) {
    this.details = new DetailsInput(record.details ?? {});
    this.groups = new GroupInput(knownGroups, record.groups);
    this.cards = html('input', { value: record.cards?.join(', '), autocomplete: 'off', spellcheck: 'false' });
    // A desk's reader types the number and then Enter, which would save a form that is half filled in.
    this.cards.addEventListener('keydown', (event) => event.key === 'Enter' && event.preventDefault());
    this.starts = new DayInput('First day of access', record.starts);
    this.until = new DayInput('Last day of access', record.until);
    this.suspended = html('input', { type: 'checkbox', checked: record.suspended });
    this.elements = [
      this.details.element,
      this.groups.element,
      field('Cards, separated by commas', this.cards),
      html('div', { class: 'pair-of-fields even' }, this.starts.element, this.until.element),
      tick(this.suspended, 'Suspended: their hand matches nowhere'),
    ];
  }

  /** Only what the operator has edited; undefined if that is nothing. */
  get changes(): object | undefined {
    const { details, cards, suspended } = this;
    const numbers = cards.value.split(/[,;]/).filter((card) => card.trim());
    const changes = {
      details: Object.keys(details.changes).length > 0 ? details.changes : undefined,
      groups: this.groups.change,
      cards: cards.value === cards.defaultValue ? undefined : numbers,
      starts: this.starts.change,
      until: this.until.change,
      suspended: suspended.checked === suspended.defaultChecked ? undefined : suspended.checked,
    };
    return Object.values(changes).some((change) => change !== undefined) ? changes : undefined;
  }
}

/** A new name, which may be forced once it has been refused for looking like another. */
class NewName {
  readonly elements: HTMLElement[];
  readonly input = new NameInput();
  private readonly force = html('input', { type: 'checkbox' });
  private readonly forceRow = html(
    'div',
    { hidden: true },
    tick(this.force, 'They are two people: use the name anyway'),
  );

  constructor(label: string, name = '') {
    this.input.element.value = name;
    this.elements = [field(label, this.input.element), this.forceRow];
  }

  send<Result>(request: (body: { name: string; force: boolean }) => Promise<Result>): Promise<Result> {
    return request({ name: this.input.value, force: this.force.checked }).catch((error) => {
      this.force.checked = false;
      this.forceRow.hidden = !(error instanceof ApiError && error.problem.reason === 'similar-name');
      throw error;
    });
  }
}

/** Changes the record only if no other desk has done so since it was read. False if it was as asked already. */
async function patch({ subject, version }: SubjectDetails, changes?: object): Promise<boolean> {
  if (!changes) {
    if ((await findSubject(subject))?.version === version) return false;
    throw new Error(CHANGED_MEANWHILE);
  }
  const options = { version, timeoutMs: CHANGE_TIMEOUT_MS };
  const saved = await sendJson<SubjectDetails>('PATCH', SUBJECT, { subject, timeZone: TIME_ZONE }, changes, options);
  return saved.version !== version;
}

function outcomeOf(isChanged: boolean, title: string, subject: string): HTMLElement {
  return isChanged
    ? notice('good', [title, nameOf(subject)], ['It holds at every door now.'])
    : notice('warn', ['Nothing to save'], ['The record of ', nameOf(subject), ' is as it was.']);
}

export async function editRecord(record: SubjectDetails, knownGroups: readonly string[]): Promise<Child> {
  const { subject, lockedUntil } = record;
  const fields = new RecordFields(record, knownGroups);
  const unlock = html('input', { type: 'checkbox' });
  const lock =
    lockedUntil &&
    notice(
      'warn',
      ['Locked after too many failures'],
      ['Until ', timeOf(lockedUntil), '.'],
      tick(unlock, 'Lift the lock'),
    );
  let isChanged = false;
  const isDone = await askWithForm(['Record of ', nameOf(subject)], [lock, ...fields.elements], 'Save', async () => {
    isChanged = (await patch(record, fields.changes)) || unlock.checked;
    if (unlock.checked) await send('DELETE', `${SUBJECT}/lock`, { subject }, { timeoutMs: CHANGE_TIMEOUT_MS });
  });
  return isDone && outcomeOf(isChanged, 'Saved the record of ', subject);
}

export async function rename(record: SubjectDetails): Promise<Child> {
  const name = new NewName('New name', record.subject);
  const note = html('p', { class: 'muted' }, 'Their samples, their history in the audit trail and any lock stay.');
  let isChanged = false;
  const isDone = await askWithForm(
    ['Rename ', nameOf(record.subject)],
    [...name.elements, note],
    'Rename',
    async () => {
      isChanged = await name.send((body) => patch(record, body));
    },
  );
  return isDone && outcomeOf(isChanged, 'Renamed ', record.subject);
}

export async function addPerson(knownGroups: readonly string[]): Promise<Child> {
  const name = new NewName('Name');
  const fields = new RecordFields({}, knownGroups);
  const options = { timeoutMs: CHANGE_TIMEOUT_MS };
  const isDone = await askWithForm(['Add a person'], [...name.elements, ...fields.elements], 'Add', () =>
    name.send((body) => sendJson('POST', 'subjects', { timeZone: TIME_ZONE }, { ...body, ...fields.changes }, options)),
  );
  return isDone && notice('good', ['Added ', nameOf(name.input.value)], ['Their hand is still to be enrolled.']);
}
