import type { IssuedKey, KeyList } from '../../server/schemas/results.js';
import { oneLine } from '../../shared/display.js';
import { get, send, sendJson } from '../api.js';
import { ask, askWithForm } from '../dialog.js';
import { button, type Child, choices, field, html, muted, nameOf, table, unseen } from '../dom.js';
import { GroupInput, knownGroups } from '../group-input.js';
import type { Page } from '../page.js';
import { badge, MessageLine, notice, Outlet } from '../states.js';
import { capitalised, dateWords, timeOf } from '../words.js';

type Key = KeyList['keys'][number];

const ROLES = { terminal: 'Terminal: verifies and identifies', monitor: 'Monitor: reads the metrics' };

const titleOf = ({ id, label }: Pick<Key, 'id' | 'label'>): string => label ?? id;

async function create(): Promise<Child> {
  const label = html('input', { required: true, autocomplete: 'off', placeholder: 'Front door' });
  const groups = new GroupInput(await knownGroups());
  const limit = html(
    'div',
    { class: 'stack tight' },
    groups.element,
    muted('With no group, everyone matches at this door.'),
  );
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
  const secret = issued && html('code', { class: 'secret' }, issued.key);
  return (
    issued &&
    notice('good', ['Made the key ', nameOf(titleOf(issued))], ['Copy it now. It is shown only this once.'], secret)
  );
}

async function revoke(key: Key): Promise<Child> {
  const name = (): Child => nameOf(titleOf(key));
  const warning = html('p', {}, 'Whatever uses it stops working at once. This cannot be undone.');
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

function row(key: Key, message: MessageLine): Child[] {
  const action = (text: string, run: (key: Key) => Promise<Child>, style: string): HTMLElement =>
    button(
      { class: style, 'aria-label': `${text} ${oneLine(titleOf(key))}`, onclick: () => message.after(() => run(key)) },
      text,
    );
  const groups = key.groups.map((group) => badge(undefined, nameOf(group)));
  return [
    html('div', {}, key.label && html('div', {}, nameOf(key.label)), muted(key.id)),
    capitalised(key.role),
    key.role !== 'monitor' && html('div', { class: 'row' }, ...(groups.length > 0 ? groups : ['Everyone'])),
    state(key),
    html(
      'div',
      { class: 'row end' },
      key.lockedUntil && action('Unlock', unlock, 'quiet'),
      !key.revokedAt && action('Revoke', revoke, 'quiet erase'),
    ),
  ];
}

export const keysPage: Page = {
  name: 'keys',
  title: 'Keys',
  purpose: 'Give each door a key of its own. Admin keys are made only on the server.',
  render() {
    const list = new Outlet();
    const refresh = (): Promise<void> =>
      list.load('Loading…', async () => {
        const { keys } = await get<KeyList>('keys');
        const headings = ['Key', 'Role', 'Matches', 'State', unseen('Actions')];
        return [
          table(
            'Keys',
            headings,
            keys.map((key) => row(key, message)),
          ),
        ];
      });
    const message = new MessageLine(refresh);
    void refresh();
    const tools = html(
      'div',
      { class: 'row' },
      button({ class: 'primary', onclick: () => message.after(create) }, 'New key'),
    );
    return html('section', { class: 'card stack records' }, tools, message.element, list.element);
  },
};
