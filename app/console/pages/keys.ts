import type { IssuedKey, KeyList } from '../../server/schemas/results.js';
import { capitalised, oneLine } from '../../shared/display.js';
import { CHANGE_TIMEOUT_MS, get, send, sendJson } from '../api.js';
import { ask, askWithForm } from '../dialog.js';
import { button, type Child, choices, div, field, html, muted, nameOf, table, unseen } from '../dom.js';
import { type Editor, groupEditor, knownGroups } from '../inputs.js';
import type { PageContext } from '../page.js';
import { badge, CHANGED_MEANWHILE, MessageLine, notice, Outlet } from '../states.js';
import { dateWords, timeOf } from '../words.js';

type Key = KeyList['keys'][number];

const ROLES = {
  terminal: 'Terminal: verifies and identifies',
  reader: 'Reader: reads the audit trail, with names',
  monitor: 'Monitor: reads the metrics',
};

const titleOf = ({ id, label }: Pick<Key, 'id' | 'label'>): HTMLElement => nameOf(label ?? id);

function groupFields(groups: Editor<string[]>): HTMLElement {
  return div('stack tight', groups.element, muted('With no group, everyone matches at this door.'));
}

function emptyGroupWords({ emptyGroups }: Pick<Key, 'emptyGroups'>): Child {
  return emptyGroups.map((group) => [' The group ', nameOf(group), ' has no members, so it lets nobody in.']);
}

function copyable(key: string): HTMLElement {
  const secret = html('code', { class: 'secret' }, key);
  const outcome = html('span', { class: 'muted', role: 'status' });
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(key);
      outcome.textContent = 'Copied.';
    } catch {
      getSelection()?.selectAllChildren(secret);
      outcome.textContent = 'The browser would not copy it. It is selected, so press Ctrl+C.';
    }
  };
  return html('div', {}, secret, div('row', button({ onclick: copy }, 'Copy'), outcome));
}

async function create(): Promise<Child> {
  const label = html('input', { required: true, autocomplete: 'off', placeholder: 'Front door' });
  const groups = groupEditor(await knownGroups());
  const limit = groupFields(groups);
  const role = html('select', {}, choices(Object.entries(ROLES)));
  role.addEventListener('change', () => (limit.hidden = role.value !== 'terminal'));
  return askWithForm('A new key', [field('Label', label), field('Role', role), limit], 'Make the key', async () => {
    const wanted = { role: role.value, label: label.value, groups: limit.hidden ? [] : (groups.change() ?? []) };
    const issued = await sendJson<IssuedKey>('POST', 'keys', wanted);
    const words = ['Copy it now. It is shown only this once.', emptyGroupWords(issued)];
    const tone = issued.emptyGroups.length > 0 ? 'warn' : 'good';
    return notice(tone, ['Made the key ', titleOf(issued)], words, copyable(issued.key));
  });
}

async function currentKey(id: string): Promise<Key> {
  return (await get<KeyList>('keys')).keys.find((key) => key.id === id) as Key;
}

function confirmOpening(key: Key): Promise<boolean> {
  const warning = 'With no group, everyone who is enrolled matches at this door. To let nobody in, revoke its key.';
  return ask(['Open ', titleOf(key), ' to everyone?'], warning, 'Open to everyone');
}

async function edit({ id }: Key): Promise<Child> {
  const [key, known] = await Promise.all([currentKey(id), knownGroups()]);
  const label = html('input', { value: key.label ?? '', required: key.label !== null, autocomplete: 'off' });
  const groups = groupEditor(known, key.groups);
  return askWithForm(['The key ', titleOf(key)], [field('Label', label), groupFields(groups)], 'Save', async () => {
    const changes = { label: label.value === label.defaultValue ? undefined : label.value, groups: groups.change() };
    if (changes.groups?.length === 0 && !(await confirmOpening(key))) return false;
    // The whole list is sent, which would put back a group that another desk has removed.
    if (changes.groups && String((await currentKey(id)).groups) !== String(key.groups))
      throw new Error(CHANGED_MEANWHILE);
    if (changes.label === undefined && !changes.groups) return null;
    const saved = await sendJson<Key>('PATCH', `keys/${id}`, changes, { timeoutMs: CHANGE_TIMEOUT_MS });
    const isOpened = key.groups.length > 0 && saved.groups.length === 0;
    const effect = isOpened ? 'Everyone who is enrolled matches at its door now.' : 'It holds at its door now.';
    const tone = isOpened || saved.emptyGroups.length > 0 ? 'warn' : 'good';
    return notice(tone, ['Saved the key ', titleOf(saved)], [effect, emptyGroupWords(saved)]);
  });
}

async function revoke(key: Key, isOwn: boolean): Promise<Child> {
  const loss = isOwn
    ? 'You are signed in with this key, and will be signed out. A new admin key can be made only on the server.'
    : 'Whatever uses it stops working at once.';
  if (!(await ask(['Revoke the key ', titleOf(key), '?'], `${loss} This cannot be undone.`, 'Revoke'))) return null;
  await send('DELETE', `keys/${key.id}`);
  return notice('good', ['Revoked the key ', titleOf(key)], 'Every server refuses it from now on.');
}

async function unlock(key: Key): Promise<Child> {
  await send('DELETE', `keys/${key.id}/lock`);
  return notice('good', ['Unlocked the key ', titleOf(key)], 'Its failed attempts are forgotten.');
}

function state({ revokedAt, lockedUntil, createdAt }: Key): HTMLElement {
  if (revokedAt) return div('row', badge(undefined, 'Revoked'), muted(dateWords(revokedAt)));
  if (lockedUntil) return div('row', badge('bad', 'Locked'), muted('until ', timeOf(lockedUntil)));
  return div('row', badge('good', 'Active'), muted(`since ${dateWords(createdAt)}`));
}

function row(key: Key, message: MessageLine, ownId: string): Child[] {
  const action = (text: string, run: (key: Key) => Promise<Child>, style: string): HTMLElement =>
    message.button(text, () => run(key), { class: style, 'aria-label': `${text} ${oneLine(key.label ?? key.id)}` });
  const groups = key.groups.map((group) =>
    key.emptyGroups.includes(group)
      ? badge('warn', html('span', {}, nameOf(group), ': no members'))
      : badge(undefined, nameOf(group)),
  );
  const label = key.label && html('div', {}, nameOf(key.label));
  return [
    html('div', {}, label, muted(key.id, key.id === ownId && ', in use here')),
    capitalised(key.role),
    ['admin', 'terminal'].includes(key.role) && div('row', groups.length > 0 ? groups : 'Everyone'),
    state(key),
    div(
      'row end',
      key.lockedUntil && action('Unlock', unlock, 'quiet'),
      !key.revokedAt && key.role === 'terminal' && action('Edit', edit, 'quiet'),
      !key.revokedAt && action('Revoke', () => revoke(key, key.id === ownId), 'quiet erase'),
    ),
  ];
}

export function keysPage({ status }: PageContext): Child {
  const list = new Outlet();
  const refresh = (): Promise<void> =>
    list.load('Loading…', async () => {
      const rows = (await get<KeyList>('keys')).keys.map((key) => row(key, message, status.key.id));
      return table('Keys', ['Key', 'Role', 'Matches', 'State', unseen('Actions')], rows);
    });
  const message = new MessageLine(refresh);
  void refresh();
  const tools = div('row', message.button('New key', create, { class: 'primary' }));
  return html('section', { class: 'card stack records' }, tools, message.element, list.element);
}
