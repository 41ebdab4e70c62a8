// The audit page's filters. They are kept in the address, so that a view can be reloaded or passed on.
import type { Actor, AuditEntry, SubjectPage } from '../server/schemas/results.js';
import { get, type Query, searchOf } from './api.js';
import { checkbox, tickedOf } from './inputs.js';
import { ACTIONS, actorWords, codeWords, dayOf, OUTCOME_TONES, TIME_ZONE } from './words.js';
import { type Child, choices, field, fieldset, fill, html, nameOf, tick } from './dom.js';

const SUGGESTED_NAMES = 8;

/** In the menu of actors, where no key can have this id. */
const DOORS = '*doors';

function menu(all: string, options: (readonly [string, string])[], chosen: string | null): HTMLSelectElement {
  const select = html('select', {}, choices([['', all], ...options]));
  // A filter from the address must be seen, even one that is not on the list.
  if (chosen && !options.some(([value]) => value === chosen)) select.append(...choices([[chosen, chosen]]));
  select.value = chosen ?? '';
  return select;
}

/** One or more fields. While they cannot be read, `fault` says why. */
interface Filter {
  readonly element: Child;
  query(): Query;
  fault(): string | undefined;
}

type MomentFilter = Filter & { readonly day: HTMLInputElement };

/** The browser gives an empty value for a day or a time that it cannot read, which must not pass for no filter. */
function momentFilter(name: string, label: string, address: URLSearchParams, usualDay: () => string): MomentFilter {
  /** It holds until the fields are edited, even if they cannot show it. */
  let given = address.get(name) ?? '';
  const day = html('input', { type: 'date', min: '1970-01-01', max: '9999-12-31' });
  const time = html('input', { type: 'time', 'aria-label': `${label} time` });
  const [givenDay, givenTime = ''] = given.split('T');
  day.value = givenDay;
  time.value = givenTime;
  time.addEventListener('change', () => {
    if (time.value && day.validity.valid) day.value ||= usualDay();
  });
  // With no time, the server takes the whole day.
  const shown = (): string => [day.value, time.value].filter(Boolean).join('T');
  function fault(): string | undefined {
    if (given && given !== shown()) return `The address gives "${given}" for ${label}. Choose a day instead.`;
    if (day.validity.badInput) return `The day in ${label} is incomplete, or does not exist.`;
    if (!day.validity.valid) return `Give the year in ${label} with four digits.`;
    if (time.validity.badInput) return `The time in ${label} is incomplete. It may lack AM or PM.`;
    return time.value && !day.value ? `${label} has a time, and needs a day too.` : undefined;
  }
  const element = html(
    'div',
    { class: 'field-and-button moment', oninput: () => (given = '') },
    field(label, day),
    time,
  );
  return { element, day, fault, query: () => ({ [name]: given || shown() }) };
}

/** Anyone, one key, or the doors. Its element has the doors, of which some may be unticked. */
function actorFilter(actors: readonly Actor[], address: URLSearchParams): Filter & { choice: HTMLSelectElement } {
  const doors = actors.filter(({ door }) => door).map(({ actor }) => actor);
  const given = address.get('actor');
  const some =
    given?.includes(',') && given.split(',').every((actor) => doors.includes(actor)) ? given.split(',') : null;
  const ids = new Set(['cli', ...actors.map(({ actor }) => actor)]);
  const named = [...ids].map((id) => [id, actorWords(id, actors)] as const);
  const choice = menu('Anyone', [[DOORS, 'Doors only'], ...named], some || address.has('doors') ? DOORS : given);
  const boxes = doors.map((door) => checkbox(some?.includes(door) ?? true, door));
  const ticks = boxes.map((box) => tick(box, nameOf(actorWords(box.value, actors))));
  const element = fieldset('row', 'Doors', ticks);
  const showDoors = (): unknown => (element.hidden = choice.value !== DOORS || doors.length === 0);
  choice.addEventListener('change', showDoors);
  showDoors();
  function query(): Query {
    if (choice.value !== DOORS) return { actor: choice.value };
    const ticked = tickedOf(boxes);
    return ticked.length === boxes.length ? { doors: true } : { actor: ticked.join() };
  }
  const fault: Filter['fault'] = () =>
    choice.value === DOORS && query().actor === '' ? 'Tick at least one door.' : undefined;
  return { element, choice, query, fault };
}

interface AuditFilters extends Omit<Filter, 'fault'> {
  /** Takes from the answer to `asked` who the person is. */
  learn(asked: Query, entries: readonly AuditEntry[]): void;
}

/** Its `query` throws while a filter cannot be read. */
export function auditFilters(actors: readonly Actor[], maySuggestNames: boolean, onChange: () => void): AuditFilters {
  const address = new URLSearchParams(location.hash.split('?')[1]);
  const outcomes = Object.keys(OUTCOME_TONES).map((outcome) => [outcome, codeWords(outcome)] as const);
  const action = menu('All events', Object.entries(ACTIONS), address.get('action'));
  const outcome = menu('Any outcome', outcomes, address.get('outcome'));
  const actor = actorFilter(actors, address);
  const today = (): string => dayOf(new Date().toISOString());
  const since = momentFilter('since', 'From', address, today);
  const until = momentFilter('until', 'To', address, () => since.day.value || today());
  /** The address holds the person's number and not their name, which the browser's history would keep after an erasure. */
  let pseudonym = address.get('pseudonym');
  const names = html('datalist', { id: 'names' });
  const person = html('input', { type: 'search', autocomplete: 'off', list: 'names', dir: 'auto' });
  person.value = pseudonym ? `#${pseudonym}` : '';
  person.addEventListener('input', () => {
    pseudonym = null;
    if (maySuggestNames) suggestNames(person, names).catch(() => fill(names));
  });

  const fault = (): string | undefined => since.fault() ?? until.fault() ?? actor.fault();
  function addressed(): Query {
    const period = { ...since.query(), ...until.query() };
    return { action: action.value, outcome: outcome.value, ...actor.query(), pseudonym, ...period };
  }
  function keepInAddress(): void {
    history.replaceState(null, '', ['#/audit', searchOf(addressed())].filter(Boolean).join('?'));
  }
  function query(): Query {
    if (fault()) throw new Error(fault());
    return { ...addressed(), subject: pseudonym ? undefined : person.value.trim(), timeZone: TIME_ZONE, names: true };
  }
  function learn(asked: Query, [first]: readonly AuditEntry[]): void {
    const isCurrent = element.isConnected && !fault() && JSON.stringify(asked) === JSON.stringify(query());
    if (!first || !isCurrent || !person.value.trim()) return;
    pseudonym = String(first.pseudonym);
    person.value = first.subject ?? `#${first.pseudonym}`;
    keepInAddress();
  }

  let lastFault = fault();
  function onchange(): void {
    lastFault = fault();
    keepInAddress();
    onChange();
  }
  // A field that goes from empty to unreadable keeps its value, and so tells of no change.
  const onkeyup = (): unknown => lastFault !== fault() && onchange();
  const menus = [field('Kind of event', action), field('Outcome', outcome), field('Asked by', actor.choice)];
  const fields = [menus, field('Person', person), actor.element, since.element, until.element, names];
  const element = html('div', { class: 'filters', onchange, onkeyup, onfocusout: onkeyup }, fields);
  return { element, query, learn };
}

async function suggestNames(person: HTMLInputElement, names: HTMLElement): Promise<void> {
  const search = person.value;
  const { subjects } = await get<SubjectPage>('subjects', { search, limit: SUGGESTED_NAMES });
  // The browser hides a suggestion that does not hold the typed text, so the label repeats it.
  if (search === person.value) fill(names, choices(subjects.map(({ subject }) => [subject, search])));
}
