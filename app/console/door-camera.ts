// A door's camera, borrowed through the server, as a stream like that of any other camera.
import type { Door } from '../../gallery/door-report.js';
import type { DoorList, Loan } from '../server/schemas/results.js';
import { get, send } from './api.js';
import { choices, field, html } from './dom.js';

/** Marks the id of a door among those of the browser's own cameras. */
export const DOOR_PREFIX = 'door:';

export const doorTitle = ({ id, label, name }: Door): string => label ?? name ?? id;

/** Why a stream has ended, where the server said. */
export const endings = new WeakMap<MediaStream, unknown>();

/** A door is lent once at a time, so the last loan must be over before the next is asked for. */
let givingBack: Promise<unknown> = Promise.resolve();

/** Resolves at the door's first frame, which takes until its next health check. */
export async function borrowCamera(door: string): Promise<{ stream: MediaStream; giveBack(): void }> {
  await givingBack;
  const { loan }: Loan = await (await send('POST', `doors/${encodeURIComponent(door)}/loan`)).json();
  // If this fails too, the server ends the loan by itself.
  const giveBack = (): void => void (givingBack = send('DELETE', `loans/${loan}`).catch(() => undefined));
  const canvas = html('canvas');
  async function drawNext(): Promise<void> {
    const frame = await createImageBitmap(await (await send('GET', `loans/${loan}/frame`)).blob());
    Object.assign(canvas, { width: frame.width, height: frame.height }).getContext('2d')?.drawImage(frame, 0, 0);
    frame.close();
  }
  await drawNext().catch((error) => (giveBack(), Promise.reject(error)));
  const stream = canvas.captureStream();
  async function play(): Promise<void> {
    while (stream.active) await drawNext();
  }
  play().catch((error) => {
    endings.set(stream, error);
    for (const track of stream.getTracks()) track.stop();
  });
  return { stream, giveBack };
}

/** Offers the doors that have been heard from, once it has found any. `onChoice` gets nothing for this computer. */
export function doorChoice(onChoice: (cameraId: string | undefined) => void): HTMLElement {
  const choice: HTMLSelectElement = html('select', { onchange: () => onChoice(choice.value || undefined) });
  const element = html('div', { hidden: true }, field('Capture at', choice));
  get<DoorList>('doors').then(
    ({ doors }) => {
      const heard = doors.filter(({ lastHeard }) => lastHeard);
      const options = heard.map((door) => [DOOR_PREFIX + door.id, doorTitle(door)] as const);
      choice.append(...choices([['', 'This computer'], ...options]));
      element.hidden = heard.length === 0;
    },
    // The page's own requests report a server that is down.
    () => undefined,
  );
  return element;
}
