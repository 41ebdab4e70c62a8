import type { AuditEntry, AuditPage, KeyList, Pruning } from '../../server/schemas/results.js';
import { get, type Query, send, sendJson } from '../api.js';
import { AuditFilters } from '../audit-filters.js';
import { ACTIONS, actorWords, codeWords, detailWords, OUTCOME_TONES } from '../audit-words.js';
import { askWithForm } from '../dialog.js';
import { button, type Child, field, html, muted, nameOf, once, table } from '../dom.js';
import type { Page } from '../page.js';
import { Pager } from '../pager.js';
import { badge, emptyState, MessageLine, notice } from '../states.js';
import { count, handWords, TIME_ZONE, timeOf } from '../words.js';

const PAGE_SIZE = 15;
const HEADINGS = ['Time', 'Event', 'Outcome', 'Subject', 'Score', 'Asked by'];

function row(entry: AuditEntry): Child[] {
  const { action, outcome, subject, pseudonym, hand, score, actor, actorLabel, actorRevoked } = entry;
  const who = subject ? nameOf(subject) : pseudonym !== null && muted(`Erased (#${pseudonym})`);
  return [
    timeOf(entry.at),
    ACTIONS[action] ?? codeWords(action),
    html(
      'div',
      { class: 'row' },
      badge(OUTCOME_TONES[outcome], codeWords(outcome)),
      entry.detail && muted(nameOf(detailWords(action, entry.detail))),
      entry.count > 1 && muted(`(${entry.count} times)`),
    ),
    who && html('div', {}, who, hand && html('div', {}, muted(handWords(hand)))),
    score !== null && html('span', { class: 'score' }, String(score)),
    actor && html('span', { class: 'muted actor', title: actor }, nameOf(actorWords(actor, actorLabel, actorRevoked))),
  ];
}

async function download(query: Query): Promise<Child> {
  const href = URL.createObjectURL(await (await send('GET', 'audit.csv', query)).blob());
  html('a', { href, download: 'audit.csv' }).click();
  URL.revokeObjectURL(href);
  return notice('good', ['Exported audit.csv'], ['It holds names, and is not encrypted.']);
}

async function prune(): Promise<Child> {
  const day = html('input', { type: 'date', required: true, max: '9999-12-31' });
  const warning = html('p', {}, 'This cannot be undone. The audit trail records that it was done, and by whom.');
  let done: Pruning | undefined;
  await askWithForm(['Delete old events'], [field('Delete everything before', day), warning], 'Delete', async () => {
    done = await sendJson('POST', 'audit/prune', { timeZone: TIME_ZONE }, { before: day.value });
  });
  return done && notice('good', [`Deleted ${count(done.removed, 'event')}`], ['Backups made earlier still hold them.']);
}

/** A reader's key can read the trail and export it, and nothing else. */
export function auditTrail({ isAdmin }: { isAdmin: boolean }): HTMLElement {
  const filters: AuditFilters = new AuditFilters(isAdmin, () => void pager.restart());
  const pager = new Pager(
    async (before) => {
      const query = filters.query;
      const [{ entries, next }, { keys }] = await Promise.all([
        get<AuditPage>('audit', { ...query, before, limit: PAGE_SIZE }),
        isAdmin ? get<KeyList>('keys') : { keys: [] },
      ]);
      filters.learn(query, entries, keys);
      return entries.length > 0 ? { content: table('Audit trail', HEADINGS, entries.map(row)), next } : null;
    },
    () => emptyState('audit', 'No events', 'Nothing of this kind has happened in that time.'),
  );
  const message = new MessageLine(() => pager.restart());
  void pager.restart();
  const details = html('input', { class: 'filter', placeholder: 'Details to add', 'aria-label': 'Details to export' });
  details.title = 'Details to export as columns, such as: department, number';
  const exportCsv = (): Promise<Child> => download({ ...filters.query, details: details.value.trim() });
  const tools = html(
    'div',
    { class: 'row' },
    button({ onclick: () => pager.restart() }, 'Refresh'),
    button({ onclick: once(() => message.after(exportCsv)) }, 'Export as CSV'),
    isAdmin && details,
    isAdmin && button({ class: 'quiet erase', onclick: once(() => message.after(prune)) }, 'Delete old events…'),
  );
  return html('section', { class: 'card stack events' }, filters.element, tools, message.element, pager.element);
}

export const auditPage: Page = {
  name: 'audit',
  title: 'Audit trail',
  purpose: 'Enrolments, erasures and decisions, newest first. Once a subject is erased, only their number stays.',
  render: () => auditTrail({ isAdmin: true }),
};
