import type { Actor, ActorList, AuditEntry, AuditPage, Pruning } from '../../server/schemas/results.js';
import { get, type Query, send, sendJson } from '../api.js';
import { auditFilters } from '../audit-filters.js';
import { button, type Child, div, field, html, muted, nameOf, table } from '../dom.js';
import {
  ACTIONS,
  actorWords,
  codeWords,
  count,
  detailWords,
  handWords,
  OUTCOME_TONES,
  TIME_ZONE,
  timeOf,
} from '../words.js';
import { askWithForm } from '../dialog.js';
import { badge, emptyState, MessageLine, notice, Outlet, Pager } from '../states.js';

const PAGE_SIZE = 15;
const HEADINGS = ['Time', 'Event', 'Outcome', 'Subject', 'Score', 'Quality', 'Asked by'];

function row(entry: AuditEntry, actors: readonly Actor[]): Child[] {
  const { action, outcome, subject, pseudonym, hand, score, quality, actor } = entry;
  const who = subject ? nameOf(subject) : pseudonym !== null && muted(`Erased (#${pseudonym})`);
  return [
    timeOf(entry.at),
    ACTIONS[action] ?? codeWords(action),
    div(
      'row',
      badge(OUTCOME_TONES[outcome], codeWords(outcome)),
      entry.detail && muted(nameOf(detailWords(action, entry.detail, actors))),
      entry.count > 1 && muted(`(${entry.count} times)`),
    ),
    who && html('div', {}, who, hand && html('div', {}, muted(handWords(hand)))),
    score !== null && html('span', { class: 'score' }, String(score)),
    quality !== null && html('span', { class: 'quality' }, String(quality)),
    actor && html('span', { class: 'muted actor', title: actor }, nameOf(actorWords(actor, actors))),
  ];
}

async function download(query: Query): Promise<Child> {
  const href = URL.createObjectURL(await (await send('GET', 'audit.csv', { query })).blob());
  html('a', { href, download: 'audit.csv' }).click();
  URL.revokeObjectURL(href);
  return notice('good', 'Exported audit.csv', 'It holds names, and is not encrypted.');
}

const notExported = (error: Error): Child => notice('bad', 'Nothing was exported', error.message);

async function prune(): Promise<Child> {
  const day = html('input', { type: 'date', required: true, max: '9999-12-31' });
  const warning = html('p', {}, 'This cannot be undone. The audit trail records that it was done, and by whom.');
  return askWithForm('Delete old events', [field('Delete everything before', day), warning], 'Delete', async () => {
    const query = { timeZone: TIME_ZONE };
    const { removed } = await sendJson<Pruning>('POST', 'audit/prune', { before: day.value }, { query });
    return notice('good', `Deleted ${count(removed, 'event')}`, 'Backups made earlier still hold them.');
  });
}

const readActors = async (): Promise<Actor[]> => (await get<ActorList>('audit/actors')).actors;

async function trailParts(isAdmin: boolean): Promise<Child> {
  const filters = auditFilters(await readActors(), isAdmin, () => {
    message.clear();
    void pager.restart();
  });
  const pager: Pager = new Pager(
    async (before) => {
      const query = filters.query();
      const [{ entries, next }, actors] = await Promise.all([
        get<AuditPage>('audit', { ...query, before, limit: PAGE_SIZE }),
        readActors(),
      ]);
      filters.learn(query, entries);
      const rows = entries.map((entry) => row(entry, actors));
      return entries.length > 0 ? { content: table('Audit trail', HEADINGS, rows), next } : null;
    },
    () => emptyState('audit', 'No events', 'Nothing of this kind has happened in that time.'),
  );
  const message = new MessageLine(() => pager.restart());
  void pager.restart();
  const details = html('input', { class: 'filter', placeholder: 'Details to add', 'aria-label': 'Details to export' });
  details.title = 'Details to export as columns, such as: department, number';
  const exportCsv = async (): Promise<Child> => download({ ...filters.query(), details: details.value.trim() });
  const tools = div(
    'row',
    button({ onclick: () => pager.restart() }, 'Refresh'),
    message.button('Export as CSV', () => exportCsv().catch(notExported)),
    isAdmin && details,
    isAdmin && message.button('Delete old events…', prune, { class: 'quiet erase' }),
  );
  return [filters.element, tools, message.element, pager.element];
}

/** A reader's key can read the trail and export it, and nothing else. */
export function auditPage({ isAdmin }: { isAdmin: boolean }): HTMLElement {
  const outlet = new Outlet();
  // The list announces itself, and the filters need not be read out with it.
  outlet.element.ariaLive = 'off';
  void outlet.load('Loading…', () => trailParts(isAdmin));
  return html('section', { class: 'card events' }, outlet.element);
}
