// Helps to set a camera up. It decides nothing, and has no outputs.
import type { Recogniser } from '../../src/engine/types.js';
import { messageOf } from '../../src/util/errors.js';
import type { Geometry } from '../../verify/geometry.js';
import { geometryWords, type Sight, Sights } from '../shared/aim.js';
import { type Frame, hasChanged, type Scene, sceneOf } from '../shared/frames.js';
import { pauseUnless } from './time.js';
import { Camera } from './video/camera.js';
import type { Source } from './video/source.js';

const LOOK_EVERY_MS = 150;

/** The last check for mirroring and stretch, and that in words. */
type Check = { readonly geometry?: Geometry; readonly words: string };

export interface AimOptions {
  readonly source: Source;
  readonly recogniser: Recogniser;
  readonly checkGeometry: (frame: Frame, signal: AbortSignal) => Promise<Geometry>;
  readonly show: (sight: Sight, check: Check) => void;
}

const blind = (advice: string): Sight => ({ reason: null, advice, quality: null, measures: null });

/** Runs until `stop` is aborted, or to the end of a film or a pipe. */
export async function runAim(options: AimOptions, stop: AbortSignal): Promise<void> {
  const { source, recogniser, checkGeometry, show } = options;
  const ended = new AbortController();
  const signal = AbortSignal.any([stop, ended.signal]);
  const sights = new Sights();
  let newest: Frame | undefined;
  let fault: string | undefined;
  let checked: Check = { words: geometryWords() };
  const scenes: { last?: Scene; checked?: Scene } = {};
  let checking: Promise<unknown> | undefined;

  /** Each check is ten searches and an audit entry, so a hand gets one when it has come to rest. */
  function checkOnce(frame: Frame, isUsable: boolean): void {
    const scene = sceneOf(frame);
    const isNewAndSteady =
      scenes.last && !hasChanged(scenes.last, scene) && (!scenes.checked || hasChanged(scenes.checked, scene));
    scenes.last = scene;
    if (!isUsable || !isNewAndSteady || checking) return;
    scenes.checked = scene;
    checking = checkGeometry(frame, stop)
      .then((geometry) => (checked = { geometry, words: geometryWords(geometry) }))
      .catch((error) => (checked = { words: `Not checked. ${messageOf(error)}` }))
      .finally(() => (checking = undefined));
  }

  async function look(camera: Camera): Promise<void> {
    let sight: Sight = blind('Wait for the camera.');
    while (await pauseUnless(signal, LOOK_EVERY_MS)) {
      const frame = newest && { ...newest, data: new Uint8Array(newest.data) };
      newest = undefined;
      if (frame) {
        const guidance = await recogniser.guide(frame);
        camera.watch(guidance.hand);
        sight = sights.add(guidance);
        checkOnce(frame, guidance.reason === null);
      }
      show(fault ? blind(fault) : sight, checked);
    }
    await checking;
    if (!stop.aborted) show(fault ? blind(fault) : sight, checked);
  }

  const camera = new Camera(source, {
    onFrames: (frames) => (newest = frames.at(-1)),
    onGap: () => undefined,
    onState: ({ is, detail = 'The camera is frozen.' }) => (fault = is === 'working' ? undefined : detail),
  });
  await Promise.all([camera.run(signal), look(camera)].map((job) => job.finally(() => ended.abort())));
}
