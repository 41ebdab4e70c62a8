import type { Status, SubjectDetails, SubjectPage, SubjectSummary } from '../../server/schemas/results.js';
import { oneLine } from '../../shared/display.js';
import { findSubject, get, send, SUBJECT } from '../api.js';
import { ask } from '../dialog.js';
import { button, type Child, choices, div, fill, html, muted, nameOf, once, table, unseen } from '../dom.js';
import { knownGroups } from '../inputs.js';
import { badge, CHANGED_MEANWHILE, emptyState, type LoadPage, MessageLine, notice, Outlet, Pager } from '../states.js';
import { addPerson, editRecord, rename } from '../record-dialogs.js';
import { count, dateWords, qualityWords, sideWords, timeOf } from '../words.js';
import { enrolNext } from './enrol.js';

const PAGE_SIZE = 12;
/** A search waits for a pause in the typing. */
const TYPING_PAUSE_MS = 250;

const SEARCH_LABEL = 'Search names and details';

const VIEWS = { '': 'Everyone', unenrolled: 'Still to be enrolled', struggling: 'Struggling' };

function access({ status, starts, until, groups, cards, lockedUntil }: SubjectSummary): HTMLElement {
  return div(
    'row',
    status === 'suspended' && badge('bad', 'Suspended'),
    status === 'expired' && badge('bad', 'Expired'),
    status === 'not-started' && badge('warn', 'Not started'),
    lockedUntil && badge('warn', 'Locked'),
    groups.map((group) => badge(undefined, nameOf(group))),
    (starts ?? until) && muted(starts && `from ${dateWords(starts)} `, until && `until ${dateWords(until)}`),
    cards.length > 0 && muted(nameOf(`(${cards.length > 1 ? 'cards' : 'card'} ${cards.join(', ')})`)),
  );
}

function handsOf({ hands, struggle }: SubjectSummary): Child {
  if (hands.length === 0) return badge('warn', 'No hand yet');
  const enrolled = hands.map(({ hand, samples }) => `${sideWords(hand)} (${samples})`).join(', ');
  const hard =
    struggle &&
    `Of ${struggle.matches} matches, ${struggle.nearThreshold} only just passed and ${struggle.secondTries} took a second try`;
  return html('div', {}, enrolled, hard && html('div', {}, muted(hard)));
}

function nameAndDetails({ subject, details }: SubjectSummary): HTMLElement {
  const lines = Object.entries(details).map(([name, value]) =>
    html('div', {}, muted(nameOf(name), ': ', nameOf(value))),
  );
  return html('div', {}, nameOf(subject), lines);
}

/** The record as it is now, unless its name has passed to somebody else since the list was read. */
async function currentRecord({ subject, pseudonym }: SubjectSummary): Promise<SubjectDetails> {
  const record = await findSubject(subject);
  if (record?.pseudonym !== pseudonym) throw new Error(CHANGED_MEANWHILE);
  return record;
}

function actions(shown: SubjectSummary, groups: string[], message: MessageLine): HTMLElement {
  const about = (label: string, style = 'quiet'): Record<string, string> => ({
    class: style,
    'aria-label': `${label} ${oneLine(shown.subject)}`,
  });
  return div(
    'row end',
    message.button('Edit', async () => editRecord(await currentRecord(shown), groups), about('Edit')),
    message.button('Rename', async () => rename(await currentRecord(shown)), about('Rename')),
    shown.hands.length === 0 || shown.struggle
      ? button({ ...about('Enrol'), onclick: once(() => enrolNext(shown)) }, 'Enrol')
      : message.button('Samples', () => showSamples(shown), about('Samples of')),
    message.button('Erase', () => erase(shown), about('Erase', 'quiet erase')),
  );
}

async function showSamples(shown: SubjectSummary): Promise<Child> {
  const outlet = new Outlet();
  let chosen: (() => Promise<Child>) | undefined;
  const closeAnd = (action: typeof chosen) => (): void => {
    chosen = action;
    outlet.element.closest('dialog')?.close();
  };
  void outlet.load('Loading…', async () => {
    const record = await currentRecord(shown);
    const { samples } = record;
    const rows = samples.map(({ id, hand, quality, enrolledAt }) => {
      const onclick = closeAnd(() => erase(record, { id, last: samples.length === 1 }));
      const erasing = button({ class: 'quiet erase', 'aria-label': `Erase sample ${id}`, onclick }, 'Erase');
      return [timeOf(enrolledAt), sideWords(hand), qualityWords(quality), erasing];
    });
    return table('Samples', ['Enrolled', 'Hand', 'Quality', unseen('Actions')], rows);
  });
  await ask(['Samples of ', nameOf(shown.subject)], outlet.element);
  return chosen?.();
}

async function erase({ subject, version }: SubjectSummary, sample?: { id: number; last: boolean }): Promise<Child> {
  const what = (whole: boolean): Child => [!whole && 'a sample of ', nameOf(subject)];
  const whole = !sample || sample.last;
  const loss = whole
    ? 'Their name, their cards and all their samples are erased.'
    : 'With their last sample, their name goes too.';
  if (!(await ask(['Erase ', what(whole), '?'], `${loss} This cannot be undone.`, 'Erase'))) return null;
  await send('DELETE', sample ? `${SUBJECT}/samples/${sample.id}` : SUBJECT, { query: { subject }, version });
  // Another desk may have added or erased samples since they were listed.
  const gone = !sample || (await findSubject(subject)) === null;
  const last = sample && gone && 'That was their last sample, so they are no longer enrolled. ';
  return notice('good', ['Erased ', what(gone)], [last, 'Backups made earlier still hold the data.']);
}

export function subjectsPage(): Child {
  const pager = new Pager(loadPage, () =>
    search.value.trim() || group.value || view.value
      ? emptyState('subjects', 'Nobody found', 'No subject fits that search.')
      : emptyState('subjects', 'Nobody is enrolled yet', html('a', { href: '#/enrol' }, 'Enrol the first person')),
  );
  const message = new MessageLine(() => pager.refresh());
  const restart = (): Promise<void> => pager.restart();
  const hint = { placeholder: SEARCH_LABEL, 'aria-label': SEARCH_LABEL };
  const search = html('input', { type: 'search', class: 'search', ...hint, autocomplete: 'off' });
  let timer: number | undefined;
  search.addEventListener('input', () => {
    clearTimeout(timer);
    timer = window.setTimeout(restart, TYPING_PAUSE_MS);
  });
  const group = html('select', { class: 'filter', 'aria-label': 'Group', hidden: true, onchange: restart });
  const view = html(
    'select',
    { class: 'filter', 'aria-label': 'Show', onchange: restart },
    choices(Object.entries(VIEWS)),
  );
  const totals = muted();
  const waiting = button({ class: 'quiet', hidden: true, onclick: showWaiting });

  function showWaiting(): void {
    view.value = 'unenrolled';
    void restart();
  }

  async function loadPage(after?: number): ReturnType<LoadPage> {
    const filter = { search: search.value, group: group.value, ...(view.value && { [view.value]: true }) };
    const [{ subjects, next }, unenrolled, status, groups] = await Promise.all([
      get<SubjectPage>('subjects', { ...filter, after, limit: PAGE_SIZE }),
      get<SubjectPage>('subjects', { unenrolled: true }),
      get<Status>('status'),
      knownGroups(),
    ]);
    totals.textContent = `${count(status.subjects, 'subject')}, ${count(status.samples, 'sample')}`;
    waiting.textContent = `${unenrolled.subjects.length}${unenrolled.next ? '+' : ''} still to be enrolled`;
    waiting.hidden = unenrolled.subjects.length === 0;
    const names = [...new Set([...groups, group.value])].filter(Boolean);
    fill(group, choices([['', 'All groups'], ...names.map((name) => [name, name] as const)], group.value));
    group.hidden = names.length === 0;
    const rows = subjects.map((one) => [nameAndDetails(one), handsOf(one), access(one), actions(one, groups, message)]);
    const headings = ['Subject', 'Hands (samples)', 'Access', unseen('Actions')];
    return rows.length > 0 ? { content: table('Subjects', headings, rows), next } : null;
  }

  void restart();
  const add = message.button('Add a person', async () => addPerson(await knownGroups()));
  const tools = [div('row tools', search, view, group, add), div('row', totals, waiting)];
  return html('section', { class: 'card stack records' }, tools, message.element, pager.element);
}
