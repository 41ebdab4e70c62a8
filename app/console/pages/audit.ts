import type { AuditEntry, AuditPage, KeyList, Pruning } from '../../server/schemas/results.js';
import { get, type Query, send, sendJson } from '../api.js';
import { ACTIONS, codeWords, reasonWords, TONES } from '../audit-words.js';
import { askWithForm } from '../dialog.js';
import { button, type Child, choices, field, html, muted, nameOf, once, table } from '../dom.js';
import type { Page } from '../page.js';
import { Pager } from '../pager.js';
import { badge, emptyState, MessageLine, notice } from '../states.js';
import { count, dayBounds, handWords, timeOf } from '../words.js';

const PAGE_SIZE = 15;
const HEADINGS = ['Time', 'Event', 'Outcome', 'Subject', 'Score', 'Asked by'];
const COMMAND_LINE = ['cli', 'The command line'] as const;

function row(entry: AuditEntry): Child[] {
  const { action, outcome, detail, subject, pseudonym, hand, score, actor, actorLabel } = entry;
  const who = subject ? nameOf(subject) : pseudonym !== null && muted(`Erased (#${pseudonym})`);
  const asker = actorLabel ?? (actor === COMMAND_LINE[0] ? COMMAND_LINE[1] : actor);
  return [
    timeOf(entry.at),
    ACTIONS[action] ?? codeWords(action),
    html(
      'div',
      { class: 'row' },
      badge(TONES[outcome], codeWords(outcome)),
      detail && muted(nameOf(action === 'update' ? detail : reasonWords(detail))),
      entry.count > 1 && muted(`(${entry.count} times)`),
    ),
    who && html('div', {}, who, hand && html('div', {}, muted(handWords(hand)))),
    score !== null && html('span', { class: 'score' }, String(score)),
    asker && html('span', { class: 'muted actor', title: actor ?? undefined }, nameOf(asker)),
  ];
}

async function download(query: Query): Promise<Child> {
  const href = URL.createObjectURL(await (await send('GET', 'audit.csv', query)).blob());
  html('a', { href, download: 'audit.csv' }).click();
  URL.revokeObjectURL(href);
  return notice('good', ['Exported audit.csv'], ['It holds names, and is not encrypted.']);
}

async function prune(): Promise<Child> {
  const before = html('input', { type: 'date', required: true });
  const warning = html('p', {}, 'This cannot be undone. The audit trail records that it was done, and by whom.');
  let done: Pruning | undefined;
  await askWithForm(['Delete old events'], [field('Delete everything before', before), warning], 'Delete', async () => {
    done = await sendJson('POST', 'audit/prune', {}, { before: dayBounds(before.value).start });
  });
  return done && notice('good', [`Deleted ${count(done.removed, 'event')}`], ['Backups made earlier still hold them.']);
}

export const auditPage: Page = {
  name: 'audit',
  title: 'Audit trail',
  purpose: 'Enrolments, erasures and decisions, newest first. Once a subject is erased, only their number stays.',
  render() {
    const action = html('select', {}, ...choices([['', 'All events'], ...Object.entries(ACTIONS)]));
    const actor = html('select', {}, ...choices([['', 'Anyone'], COMMAND_LINE]));
    const [from, to] = [html('input', { type: 'date' }), html('input', { type: 'date' })];
    const query = (): Query => ({
      action: action.value,
      actor: actor.value,
      since: dayBounds(from.value).start,
      until: dayBounds(to.value).end,
      names: true,
    });
    const pager: Pager = new Pager(
      async (before) => {
        const [{ entries, next }, { keys }] = await Promise.all([
          get<AuditPage>('audit', { ...query(), before, limit: PAGE_SIZE }),
          get<KeyList>('keys'),
        ]);
        const listed = [...actor.options].map(({ value }) => value);
        actor.append(
          ...choices(keys.filter(({ id }) => !listed.includes(id)).map(({ id, label }) => [id, label ?? id])),
        );
        return entries.length > 0 ? { content: table('Audit trail', HEADINGS, entries.map(row)), next } : null;
      },
      () => emptyState('audit', 'No events', 'Nothing of this kind has happened in that time.'),
    );
    const message = new MessageLine(() => pager.restart());
    void pager.restart();
    const filters = html(
      'div',
      { class: 'filters', onchange: () => pager.restart() },
      field('Kind of event', action),
      field('Asked by', actor),
      field('From', from),
      field('To', to),
    );
    const tools = html(
      'div',
      { class: 'row' },
      button({ onclick: () => pager.restart() }, 'Refresh'),
      button({ onclick: once(() => message.after(() => download(query()))) }, 'Export as CSV'),
      button({ class: 'quiet erase', onclick: () => message.after(prune) }, 'Delete old events…'),
    );
    return html('section', { class: 'card stack events' }, filters, tools, message.element, pager.element);
  },
};
