import type { IssuedKey, KeyList } from '../../server/schemas/results.js';
import { oneLine } from '../../shared/display.js';
import { CHANGE_TIMEOUT_MS, get, send, sendJson } from '../api.js';
import { ask, askWithForm } from '../dialog.js';
import { button, type Child, choices, field, html, muted, nameOf, once, table, unseen } from '../dom.js';
import { GroupInput, knownGroups } from '../group-input.js';
import type { Page } from '../page.js';
import { badge, CHANGED_MEANWHILE, MessageLine, notice, Outlet } from '../states.js';
import { capitalised, dateWords, timeOf } from '../words.js';

type Key = KeyList['keys'][number];

const ROLES = {
  terminal: 'Terminal: verifies and identifies',
  reader: 'Reader: reads the audit trail, with names',
  monitor: 'Monitor: reads the metrics',
};

const titleOf = ({ id, label }: Pick<Key, 'id' | 'label'>): string => label ?? id;

function groupFields(groups: GroupInput): HTMLElement {
  return html('div', { class: 'stack tight' }, groups.element, muted('With no group, everyone matches at this door.'));
}

function emptyGroupWords({ emptyGroups }: Pick<Key, 'emptyGroups'>): Child[] {
  return emptyGroups.flatMap((group) => [' The group ', nameOf(group), ' has no members, so it lets nobody in.']);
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
  return html('div', {}, secret, html('div', { class: 'row' }, button({ onclick: copy }, 'Copy'), outcome));
}

async function create(): Promise<Child> {
  const label = html('input', { required: true, autocomplete: 'off', placeholder: 'Front door' });
  const groups = new GroupInput(await knownGroups());
  const limit = groupFields(groups);
  const role = html(
    'select',
    { onchange: () => (limit.hidden = role.value !== 'terminal') },
    ...choices(Object.entries(ROLES)),
  ) as HTMLSelectElement;
  let issued: IssuedKey | undefined;
  await askWithForm(['A new key'], [field('Label', label), field('Role', role), limit], 'Make the key', async () => {
    issued = await sendJson(
      'POST',
      'keys',
      {},
      { role: role.value, label: label.value, groups: limit.hidden ? [] : groups.value },
    );
  });
  if (!issued) return null;
  const words = ['Copy it now. It is shown only this once.', ...emptyGroupWords(issued)];
  const tone = issued.emptyGroups.length > 0 ? 'warn' : 'good';
  return notice(tone, ['Made the key ', nameOf(titleOf(issued))], words, copyable(issued.key));
}

async function currentKey(id: string): Promise<Key> {
  return (await get<KeyList>('keys')).keys.find((key) => key.id === id) as Key;
}

function confirmOpening(key: Key): Promise<boolean> {
  const warning = 'With no group, everyone who is enrolled matches at this door. To let nobody in, revoke its key.';
  return ask(['Open ', nameOf(titleOf(key)), ' to everyone?'], html('p', {}, warning), 'Open to everyone');
}

async function edit({ id }: Key): Promise<Child> {
  const [key, known] = await Promise.all([currentKey(id), knownGroups()]);
  const label = html('input', { value: key.label ?? '', required: key.label !== null, autocomplete: 'off' });
  const groups = new GroupInput(known, key.groups);
  let saved: Key | undefined;
  await askWithForm(
    ['The key ', nameOf(titleOf(key))],
    [field('Label', label), groupFields(groups)],
    'Save',
    async () => {
      const changes = { label: label.value === label.defaultValue ? undefined : label.value, groups: groups.change };
      if (changes.groups?.length === 0 && !(await confirmOpening(key))) return false;
      // The whole list is sent, which would put back a group that another desk has removed.
      if (changes.groups && String((await currentKey(id)).groups) !== String(key.groups))
        throw new Error(CHANGED_MEANWHILE);
      if (changes.label !== undefined || changes.groups)
        saved = await sendJson('PATCH', `keys/${id}`, {}, changes, { timeoutMs: CHANGE_TIMEOUT_MS });
    },
  );
  if (!saved) return null;
  const isOpened = key.groups.length > 0 && saved.groups.length === 0;
  const words = [
    isOpened ? 'Everyone who is enrolled matches at its door now.' : 'It holds at its door now.',
    ...emptyGroupWords(saved),
  ];
  return notice(
    isOpened || saved.emptyGroups.length > 0 ? 'warn' : 'good',
    ['Saved the key ', nameOf(titleOf(saved))],
    words,
  );
}

async function revoke(key: Key, isOwn: boolean): Promise<Child> {
  const name = (): Child => nameOf(titleOf(key));
  const loss = isOwn
    ? 'You are signed in with this key, and will be signed out. A new admin key can be made only on the server.'
    : 'Whatever uses it stops working at once.';
  const warning = html('p', {}, `${loss} This cannot be undone.`);
  if (!(await ask(['Revoke the key ', name(), '?'], warning, 'Revoke'))) return null;
  await send('DELETE', `keys/${key.id}`);
  return notice('good', ['Revoked the key ', name()], ['Every server refuses it from now on.']);
}

async function unlock(key: Key): Promise<Child> {
  await send('DELETE', `keys/${key.id}/lock`);
  return notice('good', ['Unlocked the key ', nameOf(titleOf(key))], ['Its failed attempts are forgotten.']);
}

function state({ revokedAt, lockedUntil, createdAt }: Key): HTMLElement {
  if (revokedAt) return html('div', { class: 'row' }, badge(undefined, 'Revoked'), muted(dateWords(revokedAt)));
  if (lockedUntil) return html('div', { class: 'row' }, badge('bad', 'Locked'), muted('until ', timeOf(lockedUntil)));
  return html('div', { class: 'row' }, badge('good', 'Active'), muted(`since ${dateWords(createdAt)}`));
}

function row(key: Key, message: MessageLine, ownId: string): Child[] {
  const action = (text: string, run: (key: Key) => Promise<Child>, style: string): HTMLElement =>
    button(
      {
        class: style,
        'aria-label': `${text} ${oneLine(titleOf(key))}`,
        onclick: once(() => message.after(() => run(key))),
      },
      text,
    );
  const groups = key.groups.map((group) =>
    key.emptyGroups.includes(group)
      ? badge('warn', html('span', {}, nameOf(group), ': no members'))
      : badge(undefined, nameOf(group)),
  );
  return [
    html(
      'div',
      {},
      key.label && html('div', {}, nameOf(key.label)),
      muted(key.id, key.id === ownId && ', in use here'),
    ),
    capitalised(key.role),
    ['admin', 'terminal'].includes(key.role) &&
      html('div', { class: 'row' }, ...(groups.length > 0 ? groups : ['Everyone'])),
    state(key),
    html(
      'div',
      { class: 'row end' },
      key.lockedUntil && action('Unlock', unlock, 'quiet'),
      !key.revokedAt && key.role === 'terminal' && action('Edit', edit, 'quiet'),
      !key.revokedAt && action('Revoke', () => revoke(key, key.id === ownId), 'quiet erase'),
    ),
  ];
}

export const keysPage: Page = {
  name: 'keys',
  title: 'Keys',
  purpose: 'Give each door a key of its own. Admin keys are made only on the server.',
  render({ status }) {
    const list = new Outlet();
    const refresh = (): Promise<void> =>
      list.load('Loading…', async () => {
        const { keys } = await get<KeyList>('keys');
        const headings = ['Key', 'Role', 'Matches', 'State', unseen('Actions')];
        return [
          table(
            'Keys',
            headings,
            keys.map((key) => row(key, message, status.key.id)),
          ),
        ];
      });
    const message = new MessageLine(refresh);
    void refresh();
    const tools = html(
      'div',
      { class: 'row' },
      button({ class: 'primary', onclick: once(() => message.after(create)) }, 'New key'),
    );
    return html('section', { class: 'card stack records' }, tools, message.element, list.element);
  },
};
