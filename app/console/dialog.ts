import { button, type Child, div, fill, form, html, once } from './dom.js';
import { errorNotice } from './states.js';

const CONFIRMED = 'confirmed';

/** Resolves, once the dialog is closed, with whether that was with `CONFIRMED`. Escape cancels. */
function open(title: Child, build: (dialog: HTMLDialogElement) => Child): Promise<boolean> {
  const heading = html('h2', { id: `dialog-${document.querySelectorAll('dialog').length}` }, title);
  const dialog = html('dialog', { class: 'card', 'aria-labelledby': heading.id });
  dialog.append(div('stack', heading, build(dialog)));
  // Inside `main`, so that it goes when the page does.
  document.querySelector('main')?.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener('close', () => {
      dialog.remove();
      resolve(dialog.returnValue === CONFIRMED);
    });
  });
}

/** Resolves with whether the `action` button was pressed. */
export function ask(title: Child, content: Node | string, action?: string): Promise<boolean> {
  // Only a form that is being sent may ask a question above itself.
  const top = [...document.querySelectorAll('dialog[open]')].at(-1);
  if (top && !top.querySelector('button.primary:disabled')) return Promise.resolve(false);
  return open(title, (dialog) => [
    typeof content === 'string' ? html('p', {}, content) : content,
    div(
      'row end',
      button({ autofocus: true, onclick: () => dialog.close() }, action ? 'Cancel' : 'Close'),
      action && button({ class: 'danger', onclick: once(() => dialog.close(CONFIRMED)) }, action),
    ),
  ]);
}

/** A form that stays open for as long as `submit` fails, with the error, or gives false. Resolves with what it gave. */
export async function askWithForm(
  title: Child,
  fields: Child,
  action: string,
  submit: () => Promise<Child>,
): Promise<Child> {
  // A button that reads from the server first can be pressed again before its dialog is up.
  if (document.querySelector('dialog[open]')) return null;
  let outcome: Child;
  await open(title, (dialog) => {
    const trouble = html('div', { role: 'alert', tabindex: -1, hidden: true });
    const send = html('button', { class: 'primary' }, action);
    const cancel = button({ onclick: () => dialog.close() }, 'Cancel');
    // A request under way cannot be called back, so its answer must be seen.
    dialog.addEventListener('cancel', (event) => send.disabled && event.preventDefault());
    const onSubmit = async (): Promise<void> => {
      trouble.hidden = send.disabled = cancel.disabled = true;
      try {
        if ((outcome = await submit()) !== false) return dialog.close();
        send.disabled = cancel.disabled = false;
        send.focus();
      } catch (error) {
        fill(trouble, errorNotice(error));
        trouble.hidden = send.disabled = cancel.disabled = false;
        // A button loses the focus when it is disabled.
        trouble.focus();
      }
    };
    return form(onSubmit, fields, trouble, div('row end', cancel, send));
  });
  return outcome;
}
