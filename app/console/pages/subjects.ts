import type { Status, SubjectDetails, SubjectPage, SubjectSummary } from '../../server/schemas/results.js';
import { oneLine } from '../../shared/display.js';
import { findSubject, get, send, SUBJECT } from '../api.js';
import { ask } from '../dialog.js';
import { button, type Child, choices, fill, html, muted, nameOf, once, table, unseen } from '../dom.js';
import { knownGroups } from '../group-input.js';
import type { Page } from '../page.js';
import { Pager } from '../pager.js';
import { editRecord, rename } from '../record-dialogs.js';
import { badge, CHANGED_MEANWHILE, emptyState, MessageLine, notice, Outlet } from '../states.js';
import { count, dateWords, qualityWords, sideWords, timeOf } from '../words.js';

const PAGE_SIZE = 12;
/** A search waits for a pause in the typing. */
const TYPING_PAUSE_MS = 250;

function access({ status, until, groups, lockedUntil }: SubjectSummary): HTMLElement {
  return html(
    'div',
    { class: 'row' },
    status === 'suspended' && badge('bad', 'Suspended'),
    status === 'expired' && badge('bad', 'Expired'),
    lockedUntil && badge('warn', 'Locked'),
    ...groups.map((group) => badge(undefined, nameOf(group))),
    until && muted(`until ${dateWords(until)}`),
  );
}

function nameAndDetails({ subject, details }: SubjectSummary): HTMLElement {
  const lines = Object.entries(details).map(([name, value]) =>
    html('div', {}, muted(nameOf(name), ': ', nameOf(value))),
  );
  return html('div', {}, nameOf(subject), ...lines);
}

/** The record as it is now, unless its name has passed to somebody else since the list was read. */
async function currentRecord({ subject, pseudonym }: SubjectSummary): Promise<SubjectDetails> {
  const record = await findSubject(subject);
  if (record?.pseudonym !== pseudonym) throw new Error(CHANGED_MEANWHILE);
  return record;
}

class SubjectList {
  readonly element: HTMLElement;
  private readonly search = html('input', {
    type: 'search',
    class: 'search',
    placeholder: 'Search names and details',
    'aria-label': 'Search names and details',
    autocomplete: 'off',
  });
  private readonly group = html('select', { class: 'filter', 'aria-label': 'Group', hidden: true });
  private readonly totals = muted();
  private readonly message = new MessageLine(() => this.pager.refresh());
  private readonly pager: Pager = new Pager(
    (after) => this.loadPage(after),
    () =>
      this.search.value.trim() || this.group.value
        ? emptyState('subjects', 'Nobody found', 'No subject fits that search.')
        : emptyState('subjects', 'Nobody is enrolled yet', html('a', { href: '#/enrol' }, 'Enrol the first person')),
  );

  constructor() {
    let timer: number | undefined;
    this.search.addEventListener('input', () => {
      clearTimeout(timer);
      timer = window.setTimeout(() => this.pager.restart(), TYPING_PAUSE_MS);
    });
    this.group.addEventListener('change', () => this.pager.restart());
    const tools = html('div', { class: 'row tools' }, this.search, this.group, this.totals);
    this.element = html('section', { class: 'card stack records' }, tools, this.message.element, this.pager.element);
    void this.pager.restart();
  }

  private async loadPage(after?: number): Promise<{ content: Child; next: number | null } | null> {
    const [{ subjects, next }, status, groups] = await Promise.all([
      get<SubjectPage>('subjects', { search: this.search.value, group: this.group.value, after, limit: PAGE_SIZE }),
      get<Status>('status'),
      knownGroups(),
    ]);
    this.totals.textContent = `${count(status.subjects, 'subject')}, ${count(status.samples, 'sample')}`;
    const names = [...new Set([...groups, this.group.value])].filter(Boolean);
    fill(this.group, ...choices([['', 'All groups'], ...names.map((name) => [name, name] as const)], this.group.value));
    this.group.hidden = names.length === 0;
    const rows = subjects.map((summary) => [
      nameAndDetails(summary),
      summary.hands.map(({ hand, samples }) => `${sideWords(hand)} (${samples})`).join(', '),
      access(summary),
      this.actions(summary, groups),
    ]);
    const headings = ['Subject', 'Hands (samples)', 'Access', unseen('Actions')];
    return rows.length > 0 ? { content: table('Subjects', headings, rows), next } : null;
  }

  private actions(shown: SubjectSummary, groups: string[]): HTMLElement {
    const { subject } = shown;
    const action = (text: string, label: string, run: () => unknown, style = 'quiet'): HTMLElement =>
      button({ class: style, 'aria-label': `${label} ${oneLine(subject)}`, onclick: once(run) }, text);
    const change = (dialog: (record: SubjectDetails) => Promise<boolean>, title: string) => () =>
      this.message.after(async () => {
        const isSaved = await dialog(await currentRecord(shown));
        return isSaved && notice('good', [title, nameOf(subject)], ['It holds at every door now.']);
      });
    const edit = change((record) => editRecord(record, groups), 'Saved the record of ');
    return html(
      'div',
      { class: 'row end' },
      action('Edit', 'Edit', edit),
      action('Rename', 'Rename', change(rename, 'Renamed ')),
      action('Samples', 'Samples of', () => this.showSamples(shown)),
      action('Erase', 'Erase', () => this.erase(shown), 'quiet erase'),
    );
  }

  private showSamples(shown: SubjectSummary): void {
    const outlet = new Outlet();
    const closeAnd = (action: () => unknown) => (): void => {
      outlet.element.closest('dialog')?.close();
      action();
    };
    void outlet.load('Loading…', async () => {
      const record = await currentRecord(shown);
      const { samples } = record;
      const rows = samples.map(({ id, hand, quality, enrolledAt }) => {
        const onclick = closeAnd(() => this.erase(record, { id, last: samples.length === 1 }));
        const erase = button({ class: 'quiet erase', 'aria-label': `Erase sample ${id}`, onclick }, 'Erase');
        return [timeOf(enrolledAt), sideWords(hand), qualityWords(quality), erase];
      });
      return [table('Samples', ['Enrolled', 'Hand', 'Quality', unseen('Actions')], rows)];
    });
    void ask(['Samples of ', nameOf(shown.subject)], outlet.element);
  }

  private async erase({ subject, version }: SubjectSummary, sample?: { id: number; last: boolean }): Promise<void> {
    const what = (whole: boolean): Child[] => [!whole && 'a sample of ', nameOf(subject)];
    const whole = !sample || sample.last;
    const loss = whole
      ? 'Their name and all their samples are erased.'
      : 'With their last sample, their name goes too.';
    if (!(await ask(['Erase ', ...what(whole), '?'], html('p', {}, `${loss} This cannot be undone.`), 'Erase'))) return;
    await this.message.after(async () => {
      await send('DELETE', sample ? `${SUBJECT}/samples/${sample.id}` : SUBJECT, { subject }, { version });
      // Another desk may have added or erased samples since they were listed.
      const gone = !sample || (await findSubject(subject)) === null;
      const last = sample && gone && 'That was their last sample, so they are no longer enrolled. ';
      return notice('good', ['Erased ', ...what(gone)], [last, 'Backups made earlier still hold the data.']);
    });
  }
}

export const subjectsPage: Page = {
  name: 'subjects',
  title: 'Subjects',
  purpose: 'Everyone who is enrolled, in the order of their enrolment.',
  render: () => new SubjectList().element,
};
