// Signs the operator in, then shows the page that the address names.
import type { Status } from '../server/schemas/results.js';
import { ApiError, get, KEY_REFUSED, session } from './api.js';
import { clockNotice } from './clock-notice.js';
import { button, type Child, div, field, fill, form, html, nameOf } from './dom.js';
import { icon, type IconName } from './icons.js';
import type { PageContext } from './page.js';
import { auditPage } from './pages/audit.js';
import { doorsPage } from './pages/doors.js';
import { EnrolmentDesk } from './pages/enrol.js';
import { identifyPage } from './pages/identify.js';
import { keysPage } from './pages/keys.js';
import { subjectsPage } from './pages/subjects.js';
import { VerificationDesk } from './pages/verify.js';
import { badge, errorNotice, notice } from './states.js';

/** Each has its address after `#/`, which also names its icon. */
const PAGES: { name: IconName; title: string; purpose: string; render(context: PageContext): Child }[] = [
  {
    name: 'identify',
    title: 'Identify',
    purpose: 'Find out whose hand this is, among everyone enrolled.',
    render: identifyPage,
  },
  {
    name: 'verify',
    title: 'Verify',
    purpose: 'Check that a person is who they say they are.',
    render: (context) => new VerificationDesk(context).element,
  },
  {
    name: 'enrol',
    title: 'Enrol',
    purpose: 'Add a person, or another sample of their hand. A hand is well enrolled after three presentations.',
    render: (context) => new EnrolmentDesk(context).element,
  },
  {
    name: 'subjects',
    title: 'Subjects',
    purpose: 'Everyone on record, in the order in which they were added.',
    render: subjectsPage,
  },
  {
    name: 'doors',
    title: 'Doors',
    purpose: 'See whether each door is working, and how well people get through it.',
    render: doorsPage,
  },
  {
    name: 'keys',
    title: 'Keys',
    purpose: 'Give each door a key of its own. Admin keys are made only on the server.',
    render: keysPage,
  },
  {
    name: 'audit',
    title: 'Audit trail',
    purpose: 'Enrolments, erasures and decisions, newest first. Once a subject is erased, only their number stays.',
    render: () => auditPage({ isAdmin: true }),
  },
];

const KEY_LINK = '#key=';
const NEEDS_ANOTHER_ROLE = 'The console needs the role admin, or reader for the audit trail.';

/** What the key in use may see. A reader may not ask for the status. */
let signedIn: { readonly status?: Status } | undefined;
let visit = new AbortController();
/** Outlasts the pages, but not the session. */
const announcements = html('div', { class: 'stack announcements', role: 'status' });

function announce(outcome: HTMLElement): void {
  if (!signedIn) return;
  outcome.append(button({ class: 'quiet', onclick: () => outcome.remove() }, 'Dismiss'));
  announcements.append(outcome);
}

function brand(): HTMLElement {
  const logo = html('img', { src: 'console/logo.svg', alt: '', width: 30, height: 30 });
  return div('brand', logo, 'veingraph');
}

function leavePage(title: string): void {
  visit.abort();
  visit = new AbortController();
  document.title = `${title} · veingraph`;
}

function showSignIn(trouble?: Child): void {
  leavePage('Sign in');
  signedIn = undefined;
  fill(announcements);
  // Anything else could not be sent in a header.
  const pattern = String.raw`\s*[!-~]+\s*`;
  const key = html('input', { type: 'password', required: true, autocomplete: 'off', pattern });
  const hint = ['Make one on the server with ', html('code', {}, 'veingraph keys create --role admin'), '.'];
  const signInForm = form(
    () => signIn(key.value.trim()),
    html('h1', {}, 'Sign in'),
    trouble && html('div', { role: 'alert' }, trouble),
    field('Admin key or reader key', key),
    html('button', { class: 'primary' }, 'Sign in'),
    html('p', { class: 'muted' }, hint, ' The key is kept only while this tab is open.'),
  );
  fill(document.body, html('main', { class: 'sign-in' }, brand(), div('card', signInForm)));
  key.focus();
}

function signOut(trouble?: Child): void {
  session.end();
  showSignIn(trouble);
}

async function whoIsThis(): Promise<{ status?: Status }> {
  try {
    return { status: await get<Status>('status') };
  } catch (error) {
    if (!(error instanceof ApiError) || error.kind !== 'forbidden') throw error;
    await get('audit', { limit: 1 });
    return {};
  }
}

async function signIn(key: string): Promise<void> {
  session.start(key);
  try {
    signedIn = await whoIsThis();
    showPage();
  } catch (error) {
    const code = error instanceof ApiError ? error.problem.status : 0;
    if (code === 403) signOut(notice('bad', 'This is not an admin key', NEEDS_ANOTHER_ROLE));
    else if (code !== 401) showSignIn(errorNotice(error, () => signIn(key)));
  }
}

function showPage(): void {
  if (!signedIn) return;
  const { status } = signedIn;
  const pages = status ? PAGES : PAGES.filter(({ name }) => name === 'audit');
  const page = pages.find(({ name }) => location.hash.split('?')[0] === `#/${name}`) ?? pages[0];
  leavePage(page.title);
  const links = pages.map(({ name, title }) =>
    html('a', { href: `#/${name}`, 'aria-current': name === page.name && 'page' }, icon(name), title),
  );
  const who = div(
    'session',
    status?.demo && badge('warn', 'Demo gallery'),
    html('p', { class: 'muted' }, 'Key: ', status ? nameOf(status.key.label ?? status.key.id) : 'a reader'),
    button({ class: 'quiet', onclick: () => signOut() }, 'Sign out'),
  );
  const heading = html('h1', { tabindex: -1 }, page.title);
  const header = html('header', {}, heading, html('p', {}, page.purpose));
  const sidebar = html('aside', { class: 'sidebar' }, brand(), html('nav', { 'aria-label': 'Pages' }, links), who);
  const content = status ? page.render({ status, left: visit.signal, announce }) : auditPage({ isAdmin: false });
  const main = html('main', {}, header, status && clockNotice(), announcements, content);
  fill(document.body, div('shell', sidebar, main));
  heading.focus({ preventScroll: true });
}

function route(): void {
  // The demo's link carries its key in the fragment, which browsers never send to a server.
  if (location.hash.startsWith(KEY_LINK)) {
    const key = location.hash.slice(KEY_LINK.length);
    history.replaceState(null, '', location.pathname);
    return void signIn(key);
  }
  const key = session.key();
  if (signedIn) showPage();
  else if (key) void signIn(key);
  else showSignIn();
}

window.addEventListener('hashchange', route);
window.addEventListener(KEY_REFUSED, () =>
  signOut(notice('bad', 'The key was not accepted', 'It is mistyped, or it has been revoked.')),
);
route();
