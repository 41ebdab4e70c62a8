import type { Status } from '../server/schemas/results.js';
import { get, send } from './api.js';
import { ask } from './dialog.js';
import { button, fill, fillOrHide, html, once } from './dom.js';
import { errorNotice, notice } from './states.js';
import { timeOf } from './words.js';

const WARNING =
  'Accept it only if it is right now, and was ahead before. If it is behind, people whose access has ended get in again.';

/** Hidden unless the server's clock is well behind the audit trail. */
export function clockNotice(): HTMLElement {
  const element = html('div', { role: 'alert', hidden: true });
  async function accept(): Promise<void> {
    if (!(await ask("Take the server's clock as right?", WARNING, 'It is right'))) return;
    await send('POST', 'clock/accept').then(
      () => element.remove(),
      (error) => fill(element, errorNotice(error, accept)),
    );
  }
  function show({ clockFault }: Status): void {
    if (!clockFault) return;
    const times = ['It says ', timeOf(clockFault.now), ', but the audit trail reaches ', timeOf(clockFault.latest)];
    const words = [times, '. Until it is set, nobody with a first or a last day matches.'];
    const accepting = button({ onclick: once(accept) }, 'Accept the clock…');
    fillOrHide(element, notice('bad', "The server's clock is behind", words, accepting));
  }
  // The page itself says when the server does not answer.
  get<Status>('status').then(show, () => undefined);
  return element;
}
