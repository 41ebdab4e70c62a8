// Adding a subject, and changing their name and record.
import type { SubjectDetails } from '../server/schemas/results.js';
import { oneLine } from '../shared/display.js';
import { ApiError, CHANGE_TIMEOUT_MS, findSubject, send, sendJson, SUBJECT } from './api.js';
import { askWithForm } from './dialog.js';
import { button, type Child, div, field, fieldset, html, nameOf, tick } from './dom.js';
import { checkbox, type Editor, groupEditor, NameInput } from './inputs.js';
import { CHANGED_MEANWHILE, notice } from './states.js';
import { dayOf, TIME_ZONE, timeOf } from './words.js';

/** A date outside these years is a slip of the keyboard. Personnel systems write the last one for "never". */
const PLAUSIBLE = { firstYear: 2000, yearsAhead: 100, never: '9999-12-31' };

/** Its change is null if the day was emptied. */
function dayEditor(label: string, stored: string | null = null): Editor<string | null> {
  const input = html('input', { type: 'date', value: stored ? dayOf(stored) : '' });
  function change(): string | null | undefined {
    const { firstYear, yearsAhead, never } = PLAUSIBLE;
    const { value: day, defaultValue } = input;
    if (day === defaultValue) return undefined;
    const year = parseInt(day);
    if (day === '' || day === never || (year >= firstYear && year <= new Date().getFullYear() + yearsAhead))
      return day || null;
    throw new Error(`Check the year of the ${label.toLowerCase()}, which is ${year}. For none, leave it empty.`);
  }
  return { element: field(label, input), change };
}

type DetailInputs = { readonly name: HTMLInputElement; readonly value: HTMLInputElement };

function checkName({ name, value }: DetailInputs, all: readonly DetailInputs[]): void {
  const plain = (input: HTMLInputElement): string => input.value.trim().toLowerCase();
  if (!plain(value)) return;
  if (!plain(name)) throw new Error(`The detail "${oneLine(value.value)}" needs a name.`);
  if (all.some((other) => other.name !== name && plain(other.name) === plain(name) && plain(other.value)))
    throw new Error(`Two details are named "${oneLine(name.value.trim())}". Rename or empty one of them.`);
}

/** Its change has null for a detail that was emptied or renamed. */
function detailsEditor(details: Record<string, string> = {}): Editor<Record<string, string | null>> {
  const rows = div('stack tight');
  const pairs: DetailInputs[] = [];
  const input = (label: string, value: string): HTMLInputElement =>
    html('input', { value, placeholder: label, 'aria-label': label, autocomplete: 'off' });
  function add(name: string, value: string): HTMLInputElement {
    const pair = { name: input('Name of the detail', name), value: input('Its value', value) };
    pairs.push(pair);
    rows.append(div('pair-of-fields', pair.name, pair.value));
    return pair.name;
  }
  function change(): Record<string, string | null> | undefined {
    const edited = pairs.filter((pair) =>
      Object.values(pair).some(({ value, defaultValue }) => value !== defaultValue),
    );
    for (const pair of edited) checkName(pair, pairs);
    const entries = [
      ...edited.flatMap(({ name }) => (name.defaultValue ? [[name.defaultValue, null]] : [])),
      ...edited.flatMap(({ name, value: { value } }) => (value.trim() ? [[name.value.trim(), value]] : [])),
    ];
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  }
  for (const [name, value] of Object.entries(details)) add(name, value);
  const more = button({ class: 'quiet', onclick: () => add('', '').focus() }, 'Add a detail');
  return { element: fieldset('stack tight', 'Details', rows, html('div', {}, more)), change };
}

/** All that can be changed of a record, but the name. */
function recordEditor(record: Partial<SubjectDetails>, knownGroups: readonly string[]): Editor<object> {
  const details = detailsEditor(record.details);
  const groups = groupEditor(knownGroups, record.groups);
  const cards = html('input', { value: record.cards?.join(', '), autocomplete: 'off', spellcheck: 'false' });
  // A desk's reader types the number and then Enter, which would save a form that is half filled in.
  cards.addEventListener('keydown', (event) => event.key === 'Enter' && event.preventDefault());
  const starts = dayEditor('First day of access', record.starts);
  const until = dayEditor('Last day of access', record.until);
  const suspended = checkbox(record.suspended);
  const element = [
    details.element,
    groups.element,
    field('Cards, separated by commas', cards),
    div('pair-of-fields even', starts.element, until.element),
    tick(suspended, 'Suspended: their hand matches nowhere'),
  ];
  function change(): object | undefined {
    const changes = {
      details: details.change(),
      groups: groups.change(),
      cards: cards.value === cards.defaultValue ? undefined : cards.value.split(/[,;]/).filter((card) => card.trim()),
      starts: starts.change(),
      until: until.change(),
      suspended: suspended.checked === suspended.defaultChecked ? undefined : suspended.checked,
    };
    return Object.values(changes).some((one) => one !== undefined) ? changes : undefined;
  }
  return { element, change };
}

interface NewName {
  readonly element: Child;
  save<Result>(request: (body: { name: string; force: boolean }) => Promise<Result>): Promise<Result>;
}

/** A new name, which may be forced once it has been refused for looking like another. */
function newName(label: string, name = ''): NewName {
  const input = new NameInput();
  input.element.value = name;
  const force = checkbox();
  const forceRow = html('div', { hidden: true }, tick(force, 'They are two people: use the name anyway'));
  const save: NewName['save'] = (request) =>
    request({ name: input.value, force: force.checked }).catch((error) => {
      force.checked = false;
      forceRow.hidden = !(error instanceof ApiError && error.problem.reason === 'similar-name');
      throw error;
    });
  return { element: [field(label, input.element), forceRow], save };
}

/** Changes the record only if no other desk has done so since it was read. False if it was as asked already. */
async function patch({ subject, version }: SubjectDetails, changes?: object): Promise<boolean> {
  if (!changes) {
    if ((await findSubject(subject))?.version === version) return false;
    throw new Error(CHANGED_MEANWHILE);
  }
  const options = { query: { subject, timeZone: TIME_ZONE }, version, timeoutMs: CHANGE_TIMEOUT_MS };
  const saved = await sendJson<SubjectDetails>('PATCH', SUBJECT, changes, options);
  return saved.version !== version;
}

function outcomeOf(isChanged: boolean, title: string, subject: string): HTMLElement {
  return isChanged
    ? notice('good', [title, nameOf(subject)], 'It holds at every door now.')
    : notice('warn', 'Nothing to save', ['The record of ', nameOf(subject), ' is as it was.']);
}

export async function editRecord(record: SubjectDetails, knownGroups: readonly string[]): Promise<Child> {
  const { subject, lockedUntil } = record;
  const fields = recordEditor(record, knownGroups);
  const unlock = checkbox();
  const until = lockedUntil && ['Until ', timeOf(lockedUntil), '.'];
  const lock = until && notice('warn', 'Locked after too many failures', until, tick(unlock, 'Lift the lock'));
  return askWithForm(['Record of ', nameOf(subject)], [lock, fields.element], 'Save', async () => {
    const isChanged = (await patch(record, fields.change())) || unlock.checked;
    if (unlock.checked) await send('DELETE', `${SUBJECT}/lock`, { query: { subject }, timeoutMs: CHANGE_TIMEOUT_MS });
    return outcomeOf(isChanged, 'Saved the record of ', subject);
  });
}

export async function rename(record: SubjectDetails): Promise<Child> {
  const name = newName('New name', record.subject);
  const note = html('p', { class: 'muted' }, 'Their samples, their history in the audit trail and any lock stay.');
  return askWithForm(['Rename ', nameOf(record.subject)], [name.element, note], 'Rename', async () =>
    outcomeOf(await name.save((body) => patch(record, body)), 'Renamed ', record.subject),
  );
}

export async function addPerson(knownGroups: readonly string[]): Promise<Child> {
  const name = newName('Name');
  const fields = recordEditor({}, knownGroups);
  const options = { query: { timeZone: TIME_ZONE }, timeoutMs: CHANGE_TIMEOUT_MS };
  return askWithForm('Add a person', [name.element, fields.element], 'Add', async () => {
    const changes = fields.change();
    const added = await name.save((body) =>
      sendJson<SubjectDetails>('POST', 'subjects', { ...body, ...changes }, options),
    );
    return notice('good', ['Added ', nameOf(added.subject)], 'Their hand is still to be enrolled.');
  });
}
