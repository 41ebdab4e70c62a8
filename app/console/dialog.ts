import { button, type Child, html } from './dom.js';

/** A modal dialog that resolves, once closed, with whether its `action` button was pressed. Escape cancels. */
export function ask(title: Child[], content: Child, action?: string): Promise<boolean> {
  const heading = html('h2', { id: `dialog-${document.querySelectorAll('dialog').length}` }, ...title);
  const dialog = html('dialog', { class: 'card', 'aria-labelledby': heading.id });
  const buttons = html(
    'div',
    { class: 'row end' },
    button({ autofocus: true, onclick: () => dialog.close() }, action ? 'Cancel' : 'Close'),
    action && button({ class: 'danger', onclick: () => dialog.close('confirmed') }, action),
  );
  dialog.append(html('div', { class: 'stack' }, heading, content, buttons));
  // Inside `main`, so that it goes when the page does.
  document.querySelector('main')?.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener('close', () => {
      dialog.remove();
      resolve(dialog.returnValue === 'confirmed');
    });
  });
}
