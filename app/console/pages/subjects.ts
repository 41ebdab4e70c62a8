import type { Status, SubjectDetails, SubjectPage } from '../../server/schemas/results.js';
import { get, send, SUBJECT } from '../api.js';
import { ask } from '../dialog.js';
import { button, type Child, fill, html, nameOf, table, unseen } from '../dom.js';
import type { Page } from '../page.js';
import { Pager } from '../pager.js';
import { emptyState, errorNotice, notice, Outlet } from '../states.js';
import { count, qualityWords, sideWords, timeOf } from '../words.js';

const PAGE_SIZE = 12;
/** A search waits for a pause in the typing. */
const TYPING_PAUSE_MS = 250;

class SubjectList {
  readonly element: HTMLElement;
  private readonly search = html('input', {
    type: 'search',
    class: 'search',
    placeholder: 'Search by name',
    'aria-label': 'Search by name',
    autocomplete: 'off',
  });
  private readonly totals = html('span', { class: 'muted' });
  private readonly message = html('div', { role: 'status', tabindex: -1, hidden: true });
  private readonly pager = new Pager(
    (after) => this.loadPage(after),
    () =>
      this.search.value.trim()
        ? emptyState('subjects', 'Nobody found', 'No name contains ', nameOf(this.search.value), '.')
        : emptyState('subjects', 'Nobody is enrolled yet', html('a', { href: '#/enrol' }, 'Enrol the first person')),
  );

  constructor() {
    let timer: number | undefined;
    this.search.addEventListener('input', () => {
      clearTimeout(timer);
      timer = window.setTimeout(() => this.pager.restart(), TYPING_PAUSE_MS);
    });
    const tools = html('div', { class: 'row apart' }, this.search, this.totals);
    this.element = html('section', { class: 'card stack' }, tools, this.message, this.pager.element);
    void this.pager.restart();
  }

  private async loadPage(after?: number): Promise<{ content: Child; next: number | null } | null> {
    const [{ subjects, next }, status] = await Promise.all([
      get<SubjectPage>('subjects', { search: this.search.value, after, limit: PAGE_SIZE }),
      get<Status>('status'),
    ]);
    this.totals.textContent = `${count(status.subjects, 'subject')}, ${count(status.samples, 'sample')}`;
    const rows = subjects.map(({ subject, hands }) => [
      nameOf(subject),
      hands.map(({ hand, samples }) => `${sideWords(hand)} (${samples})`).join(', '),
      html(
        'div',
        { class: 'row end' },
        button(
          { class: 'quiet', 'aria-label': `Samples of ${subject}`, onclick: () => this.showSamples(subject) },
          'Samples',
        ),
        button({ class: 'quiet erase', 'aria-label': `Erase ${subject}`, onclick: () => this.erase(subject) }, 'Erase'),
      ),
    ]);
    return rows.length > 0
      ? { content: table('Subjects', ['Subject', 'Hands (samples)', unseen('Actions')], rows), next }
      : null;
  }

  private showSamples(subject: string): void {
    const outlet = new Outlet();
    const eraseSample = async (id: number, last: boolean): Promise<void> => {
      outlet.element.closest('dialog')?.close();
      await this.erase(subject, last ? undefined : id);
    };
    void outlet.load('Loading…', async () => {
      const { samples } = await get<SubjectDetails>(SUBJECT, { subject });
      const rows = samples.map(({ id, hand, quality, enrolledAt }) => [
        timeOf(enrolledAt),
        sideWords(hand),
        qualityWords(quality),
        button(
          {
            class: 'quiet erase',
            'aria-label': `Erase sample ${id}`,
            onclick: () => eraseSample(id, samples.length === 1),
          },
          'Erase',
        ),
      ]);
      return [table('Samples', ['Enrolled', 'Hand', 'Quality', unseen('Actions')], rows)];
    });
    void ask(['Samples of ', nameOf(subject)], outlet.element);
  }

  private async erase(subject: string, sampleId?: number): Promise<void> {
    const whole = sampleId === undefined;
    const what = (): Child[] => [!whole && 'a sample of ', nameOf(subject)];
    const loss = whole ? 'Their name and all their samples are erased.' : 'Their other samples stay.';
    if (!(await ask(['Erase ', ...what(), '?'], html('p', {}, `${loss} This cannot be undone.`), 'Erase'))) return;
    const report = (content: Child): void => {
      fill(this.message, content);
      this.message.hidden = false;
      this.message.focus();
    };
    report(html('p', { class: 'muted' }, 'Erasing…'));
    try {
      await send('DELETE', whole ? SUBJECT : `${SUBJECT}/samples/${sampleId}`, { subject });
      report(notice('good', ['Erased ', ...what()], ['Backups made earlier still hold the data.']));
    } catch (error) {
      report(errorNotice(error));
    }
    await this.pager.refresh();
  }
}

export const subjectsPage: Page = {
  name: 'subjects',
  title: 'Subjects',
  purpose: 'Everyone who is enrolled, in the order of their enrolment.',
  render: () => new SubjectList().element,
};
