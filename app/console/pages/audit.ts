import type { AuditEntry, AuditPage } from '../../server/schemas/results.js';
import { get } from '../api.js';
import { button, type Child, html, nameOf, table } from '../dom.js';
import type { Page } from '../page.js';
import { Pager } from '../pager.js';
import { emptyState, type Tone } from '../states.js';
import { capitalised, timeOf } from '../words.js';

const PAGE_SIZE = 15;

const ACTIONS: Record<string, string> = {
  identify: 'Identification',
  verify: 'Verification',
  enroll: 'Enrolment',
  remove: 'Erasure',
  export: 'Export',
  key: 'API key',
};

const TONES: Record<string, Tone> = {
  match: 'good',
  stored: 'good',
  'no-match': 'bad',
  'unknown-subject': 'bad',
  refused: 'bad',
  'locked-out': 'bad',
  withheld: 'bad',
  ambiguous: 'warn',
  forced: 'warn',
  unusable: 'warn',
};

const muted = (text: string): HTMLElement => html('span', { class: 'muted' }, text);

function row({ at, action, outcome, detail, subject, pseudonym, score, actor }: AuditEntry): Child[] {
  const badge = html('span', { class: `badge ${TONES[outcome] ?? ''}` }, capitalised(outcome.replaceAll('-', ' ')));
  return [
    timeOf(at),
    ACTIONS[action] ?? capitalised(action),
    html('div', { class: 'row' }, badge, detail && muted(detail)),
    subject ? nameOf(subject) : pseudonym !== null && muted(`Erased (#${pseudonym})`),
    score !== null && html('span', { class: 'score' }, String(score)),
    actor && html('span', { class: 'muted actor' }, actor),
  ];
}

export const auditPage: Page = {
  name: 'audit',
  title: 'Audit trail',
  purpose: 'Enrolments, erasures and decisions, newest first. Once a subject is erased, only their number stays.',
  render() {
    const choices = Object.entries({ '': 'All events', ...ACTIONS }).map(([value, text]) =>
      html('option', { value }, text),
    );
    const action = html(
      'select',
      { class: 'search', 'aria-label': 'Kind of event', onchange: () => pager.restart() },
      ...choices,
    );
    const pager: Pager = new Pager(
      async (before) => {
        const { entries, next } = await get<AuditPage>('audit', {
          action: action.value,
          names: true,
          before,
          limit: PAGE_SIZE,
        });
        const headings = ['Time', 'Event', 'Outcome', 'Subject', 'Score', 'Asked by'];
        return entries.length > 0 ? { content: table('Audit trail', headings, entries.map(row)), next } : null;
      },
      () => emptyState('audit', 'No events', 'Nothing of this kind has happened yet.'),
    );
    void pager.restart();
    const tools = html('div', { class: 'row apart' }, action, button({ onclick: () => pager.restart() }, 'Refresh'));
    return html('section', { class: 'card stack events' }, tools, pager.element);
  },
};
