// The audit page's filters. They are kept in the address, so that a view can be reloaded or passed on.
import type { AuditEntry, KeyList, SubjectPage } from '../server/schemas/results.js';
import { get, type Query, searchOf } from './api.js';
import { ACTIONS, actorWords, codeWords, OUTCOME_TONES } from './audit-words.js';
import { choices, field, fill, html } from './dom.js';
import { dayOf, TIME_ZONE } from './words.js';

const SUGGESTED_NAMES = 8;

function menu(all: string, options: (readonly [string, string])[], chosen: string | null): HTMLSelectElement {
  const select = html('select', {}, ...choices([['', all], ...options]));
  // A filter from the address must be seen, even one that is not on the list.
  if (chosen && !options.some(([value]) => value === chosen)) select.append(...choices([[chosen, chosen]]));
  select.value = chosen ?? '';
  return select;
}

/** A day with an optional time. With no time, the server takes the whole day. */
class MomentInput {
  readonly element: HTMLElement;
  readonly day = html('input', { type: 'date', max: '9999-12-31' });
  private readonly time = html('input', { type: 'time' });

  constructor(label: string, given: string | null, usualDay: () => string) {
    [this.day.value, this.time.value] = [...(given ?? '').split('T'), ''];
    this.time.ariaLabel = `${label} time`;
    this.time.addEventListener('change', () => this.time.value && (this.day.value ||= usualDay()));
    this.element = html('div', { class: 'field-and-button moment' }, field(label, this.day), this.time);
  }

  get value(): string {
    // A year that is still being typed reads as 0002 or 0020.
    if (this.day.value < '1970') return '';
    return [this.day.value, this.time.value].filter(Boolean).join('T');
  }
}

export class AuditFilters {
  readonly element: HTMLElement;
  private readonly menus: Record<'action' | 'outcome' | 'actor', HTMLSelectElement>;
  private readonly since: MomentInput;
  private readonly until: MomentInput;
  private readonly person = html('input', { type: 'search', autocomplete: 'off', list: 'names', dir: 'auto' });
  private readonly names = html('datalist', { id: 'names' });
  /** The address holds the person's number and not their name, which the browser's history would keep after an erasure. */
  private pseudonym: string | null;

  constructor(maySuggestNames: boolean, onChange: () => void) {
    const address = new URLSearchParams(location.hash.split('?')[1]);
    const outcomes = Object.keys(OUTCOME_TONES).map((outcome) => [outcome, codeWords(outcome)] as const);
    this.menus = {
      action: menu('All events', Object.entries(ACTIONS), address.get('action')),
      outcome: menu('Any outcome', outcomes, address.get('outcome')),
      actor: menu('Anyone', [['cli', actorWords('cli')]], address.get('actor')),
    };
    const today = (): string => dayOf(new Date().toISOString());
    this.since = new MomentInput('From', address.get('since'), today);
    this.until = new MomentInput('To', address.get('until'), () => this.since.day.value || today());
    this.pseudonym = address.get('pseudonym');
    this.person.value = this.pseudonym ? `#${this.pseudonym}` : '';
    this.person.addEventListener('input', () => {
      this.pseudonym = null;
      if (maySuggestNames) this.suggestNames().catch(() => fill(this.names));
    });
    const onchange = (): void => {
      this.keepInAddress();
      onChange();
    };
    this.element = html(
      'div',
      { class: 'filters', onchange },
      field('Kind of event', this.menus.action),
      field('Outcome', this.menus.outcome),
      field('Asked by', this.menus.actor),
      field('Person', this.person),
      this.since.element,
      this.until.element,
      this.names,
    );
  }

  get query(): Query {
    const subject = this.pseudonym ? undefined : this.person.value.trim();
    return { ...this.addressed, subject, timeZone: TIME_ZONE, names: true };
  }

  /** Takes from the answer to `query` who the person is, and who may have asked. */
  learn(query: Query, entries: readonly AuditEntry[], keys: KeyList['keys']): void {
    for (const { actor, actorLabel, actorRevoked } of entries)
      if (actor) this.offerActor(actor, actorLabel, actorRevoked);
    for (const { id, label, revokedAt } of keys) this.offerActor(id, label, revokedAt !== null);
    const [first] = entries;
    const isCurrent = this.element.isConnected && JSON.stringify(query) === JSON.stringify(this.query);
    if (!first || !isCurrent || !this.person.value.trim()) return;
    this.pseudonym = String(first.pseudonym);
    this.person.value = first.subject ?? `#${first.pseudonym}`;
    this.keepInAddress();
  }

  private get addressed(): Query {
    const chosen = Object.entries(this.menus).map(([name, { value }]) => [name, value]);
    return {
      ...Object.fromEntries(chosen),
      pseudonym: this.pseudonym,
      since: this.since.value,
      until: this.until.value,
    };
  }

  private keepInAddress(): void {
    history.replaceState(null, '', ['#/audit', searchOf(this.addressed)].filter(Boolean).join('?'));
  }

  private offerActor(id: string, label: string | null, isRevoked: boolean): void {
    const { actor } = this.menus;
    const [option] = choices([[id, actorWords(id, label, isRevoked)]]);
    const listed = [...actor.options].find(({ value }) => value === id);
    if (listed) listed.textContent = option.textContent;
    else actor.append(option);
  }

  private async suggestNames(): Promise<void> {
    const search = this.person.value;
    const { subjects } = await get<SubjectPage>('subjects', { search, limit: SUGGESTED_NAMES });
    // The browser hides a suggestion that does not hold the typed text, so the label repeats it.
    if (search === this.person.value) fill(this.names, ...choices(subjects.map(({ subject }) => [subject, search])));
  }
}
