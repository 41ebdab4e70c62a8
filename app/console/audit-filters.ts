// The audit page's filters. They are kept in the address, so that a view can be reloaded or passed on.
import type { Actor, AuditEntry, SubjectPage } from '../server/schemas/results.js';
import { get, type Query, searchOf } from './api.js';
import { checkbox, tickedOf } from './inputs.js';
import { ACTIONS, actorWords, codeWords, dayOf, OUTCOME_TONES, TIME_ZONE } from './words.js';
import { choices, field, fill, html, nameOf, tick } from './dom.js';

const SUGGESTED_NAMES = 8;

/** In the menu of actors, where no key can have this id. */
const DOORS = '*doors';

function menu(all: string, options: (readonly [string, string])[], chosen: string | null): HTMLSelectElement {
  const select = html('select', {}, ...choices([['', all], ...options]));
  // A filter from the address must be seen, even one that is not on the list.
  if (chosen && !options.some(([value]) => value === chosen)) select.append(...choices([[chosen, chosen]]));
  select.value = chosen ?? '';
  return select;
}

/** The browser gives an empty value for a day or a time that it cannot read, which must not pass for no filter. */
class MomentInput {
  readonly element: HTMLElement;
  readonly day = html('input', { type: 'date', min: '1970-01-01', max: '9999-12-31' });
  private readonly time = html('input', { type: 'time' });

  constructor(
    private readonly label: string,
    /** From the address. It holds until the fields are edited, even if they cannot show it. */
    private given: string,
    usualDay: () => string,
  ) {
    const [day, time = ''] = given.split('T');
    this.day.value = day;
    this.time.value = time;
    this.time.ariaLabel = `${label} time`;
    this.time.addEventListener('change', () => {
      if (this.time.value && this.day.validity.valid) this.day.value ||= usualDay();
    });
    const oninput = (): unknown => (this.given = '');
    this.element = html('div', { class: 'field-and-button moment', oninput }, field(label, this.day), this.time);
  }

  /** With no time, the server takes the whole day. */
  get value(): string {
    return this.given || this.shown;
  }

  get fault(): string | undefined {
    const { label, day, time } = this;
    if (this.value !== this.shown) return `The address gives "${this.given}" for ${label}. Choose a day instead.`;
    if (day.validity.badInput) return `The day in ${label} is incomplete, or does not exist.`;
    if (!day.validity.valid) return `Give the year in ${label} with four digits.`;
    if (time.validity.badInput) return `The time in ${label} is incomplete. It may lack AM or PM.`;
    return time.value && !day.value ? `${label} has a time, and needs a day too.` : undefined;
  }

  private get shown(): string {
    return [this.day.value, this.time.value].filter(Boolean).join('T');
  }
}

/** Anyone, one key, or the doors, of which some may be unticked. */
class ActorInput {
  readonly menu: HTMLSelectElement;
  readonly doors = html('fieldset', { class: 'row', hidden: true });
  private readonly boxes: HTMLInputElement[];

  constructor(actors: readonly Actor[], address: URLSearchParams) {
    const doors = actors.filter(({ door }) => door).map(({ actor }) => actor);
    const given = address.get('actor');
    const some =
      given?.includes(',') && given.split(',').every((actor) => doors.includes(actor)) ? given.split(',') : null;
    const named = [...new Set(['cli', ...actors.map(({ actor }) => actor)])].map(
      (id) => [id, actorWords(id, actors)] as const,
    );
    this.menu = menu('Anyone', [[DOORS, 'Doors only'], ...named], some || address.has('doors') ? DOORS : given);
    this.boxes = doors.map((door) => checkbox(some?.includes(door) ?? true, door));
    const ticks = this.boxes.map((box) => tick(box, nameOf(actorWords(box.value, actors))));
    fill(this.doors, html('legend', { class: 'label' }, 'Doors'), ...ticks);
    const showDoors = (): unknown => (this.doors.hidden = this.menu.value !== DOORS || doors.length === 0);
    this.menu.addEventListener('change', showDoors);
    showDoors();
  }

  get query(): Query {
    if (this.menu.value !== DOORS) return { actor: this.menu.value };
    const ticked = tickedOf(this.boxes);
    return ticked.length === this.boxes.length ? { doors: true } : { actor: ticked.join() };
  }

  get fault(): string | undefined {
    return this.menu.value === DOORS && this.query.actor === '' ? 'Tick at least one door.' : undefined;
  }
}

export class AuditFilters {
  readonly element: HTMLElement;
  private readonly action: HTMLSelectElement;
  private readonly outcome: HTMLSelectElement;
  private readonly actor: ActorInput;
  private readonly since: MomentInput;
  private readonly until: MomentInput;
  private readonly person = html('input', { type: 'search', autocomplete: 'off', list: 'names', dir: 'auto' });
  private readonly names = html('datalist', { id: 'names' });
  /** The address holds the person's number and not their name, which the browser's history would keep after an erasure. */
  private pseudonym: string | null;

  constructor(actors: readonly Actor[], maySuggestNames: boolean, onChange: () => void) {
    const address = new URLSearchParams(location.hash.split('?')[1]);
    const outcomes = Object.keys(OUTCOME_TONES).map((outcome) => [outcome, codeWords(outcome)] as const);
    this.action = menu('All events', Object.entries(ACTIONS), address.get('action'));
    this.outcome = menu('Any outcome', outcomes, address.get('outcome'));
    this.actor = new ActorInput(actors, address);
    const today = (): string => dayOf(new Date().toISOString());
    this.since = new MomentInput('From', address.get('since') ?? '', today);
    this.until = new MomentInput('To', address.get('until') ?? '', () => this.since.day.value || today());
    this.pseudonym = address.get('pseudonym');
    this.person.value = this.pseudonym ? `#${this.pseudonym}` : '';
    this.person.addEventListener('input', () => {
      this.pseudonym = null;
      if (maySuggestNames) this.suggestNames().catch(() => fill(this.names));
    });
    let fault = this.fault;
    const onchange = (): void => {
      fault = this.fault;
      this.keepInAddress();
      onChange();
    };
    // A field that goes from empty to unreadable keeps its value, and so tells of no change.
    const onkeyup = (): unknown => fault !== this.fault && onchange();
    this.element = html(
      'div',
      { class: 'filters', onchange, onkeyup, onfocusout: onkeyup },
      field('Kind of event', this.action),
      field('Outcome', this.outcome),
      field('Asked by', this.actor.menu),
      field('Person', this.person),
      this.actor.doors,
      this.since.element,
      this.until.element,
      this.names,
    );
  }

  /** Throws while a filter cannot be read. */
  get query(): Query {
    if (this.fault) throw new Error(this.fault);
    const subject = this.pseudonym ? undefined : this.person.value.trim();
    return { ...this.addressed, subject, timeZone: TIME_ZONE, names: true };
  }

  /** Takes from the answer to `query` who the person is. */
  learn(query: Query, [first]: readonly AuditEntry[]): void {
    const isCurrent = this.element.isConnected && !this.fault && JSON.stringify(query) === JSON.stringify(this.query);
    if (!first || !isCurrent || !this.person.value.trim()) return;
    this.pseudonym = String(first.pseudonym);
    this.person.value = first.subject ?? `#${first.pseudonym}`;
    this.keepInAddress();
  }

  private get fault(): string | undefined {
    return this.since.fault ?? this.until.fault ?? this.actor.fault;
  }

  private get addressed(): Query {
    const { action, outcome, actor, pseudonym, since, until } = this;
    return {
      action: action.value,
      outcome: outcome.value,
      ...actor.query,
      pseudonym,
      since: since.value,
      until: until.value,
    };
  }

  private keepInAddress(): void {
    history.replaceState(null, '', ['#/audit', searchOf(this.addressed)].filter(Boolean).join('?'));
  }

  private async suggestNames(): Promise<void> {
    const search = this.person.value;
    const { subjects } = await get<SubjectPage>('subjects', { search, limit: SUGGESTED_NAMES });
    // The browser hides a suggestion that does not hold the typed text, so the label repeats it.
    if (search === this.person.value) fill(this.names, ...choices(subjects.map(({ subject }) => [subject, search])));
  }
}
