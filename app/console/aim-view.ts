// A door's live picture beside its measures, as `terminal --aim` shows them.
import type { Geometry } from '../../verify/geometry.js';
import { aimOf, geometryWords, NOTHING_TO_CHANGE, Sights } from '../shared/aim.js';
import { post } from './api.js';
import { guidanceOn, LOOK_EVERY_MS, pause } from './auto-capture.js';
import { type Camera, type CameraFrame, encode, frameOf, LiveView, openCamera } from './camera.js';
import { button, div, fill, html, once, table } from './dom.js';
import { DOOR_PREFIX } from './door-camera.js';
import { badge, errorNotice, Outlet } from './states.js';

/** Shows the door's camera in `outlet` until `signal` is aborted or the loan ends. */
export async function aimDoor(door: string, outlet: Outlet, signal: AbortSignal): Promise<void> {
  outlet.busy('Waiting for the door to lend its camera…');
  let camera: Camera | undefined;
  try {
    camera = await openCamera(DOOR_PREFIX + door);
    signal.throwIfAborted();
    await showMeasures(new LiveView(camera), outlet, signal);
  } catch (error) {
    if (!signal.aborted) outlet.show(errorNotice(error));
  } finally {
    camera?.close();
  }
}

async function showMeasures(live: LiveView, outlet: Outlet, signal: AbortSignal): Promise<never> {
  // They change several times a second, which a screen reader must not follow.
  const measures = html('div', { 'aria-live': 'off' });
  const geometry = new Outlet(html('p', {}, geometryWords()));
  let frame: CameraFrame | undefined;
  const check = async (): Promise<HTMLElement> => {
    const found = frame && (await post<Geometry>('aim', [await encode(frame, 'image/png')]));
    return html('p', {}, geometryWords(found));
  };
  const checking = button({ onclick: once(() => geometry.load('Checking…', check)) }, 'Check mirroring and stretch');
  const picture = div('stack', div('drop-zone', live.element), checking, geometry.element);
  outlet.show(div('columns', picture, measures));

  const sights = new Sights();
  for (; ; await pause(LOOK_EVERY_MS, signal)) {
    frame = frameOf(live.video);
    const guidance = frame && (await guidanceOn(frame, live, signal));
    if (!guidance) continue;
    const { readings, next } = aimOf(sights.add(guidance));
    live.show(`To change next: ${next ?? NOTHING_TO_CHANGE}`, guidance.hand, !next);
    const rows = readings.map(({ name, value, target, remedy }) => [
      name,
      badge(remedy ? 'warn' : undefined, value),
      target,
    ]);
    fill(measures, table('Measures', ['Measure', 'Now', 'Should be'], rows));
  }
}
