// Takes a burst from the live picture: when the visit logic finds the hand steady, or at once on request.
import type { Comparison, Guidance } from '../server/schemas/results.js';
import { type Frame, type HandPlace, hasChanged, RecentFrames, sceneOf } from '../shared/frames.js';
import { distanceMoved, type Step, VisitTracker } from '../shared/visit.js';
import { ApiError, type Frames, post } from './api.js';
import { type CameraFrame, encode, frameOf, type LiveView } from './camera.js';

/** Fifteen frames a second. */
const FRAME_EVERY_MS = 66;
/** Half of the rate that the server allows one key. */
export const LOOK_EVERY_MS = 200;
/** Later guidance would be about a hand that has moved on. */
const GUIDANCE_TIMEOUT_MS = 4000;
/** Guidance that took longer than this holds only if the scene is still the same. */
const PROMPT_MS = 500;
/** A hand that has moved by this share of its radius counts as presented anew. */
const MOVED_AWAY = 0.5;
/** Enough frames to drop a poor one and average the noise of the rest. */
const REQUESTED_FRAMES = 5;

const FROZEN = 'The camera is frozen. Switch it off and on again.';

export interface Watch {
  readonly signal: AbortSignal;
  /** The least quality worth capturing. */
  readonly minQuality: number;
  /** The hand in view must leave first: the same pose again would add nothing to an enrolment. */
  readonly anew: boolean;
  /** What the operator has yet to do before a capture is made, if anything. */
  readonly waitingFor?: () => string | undefined;
  /** When they did it. Earlier frames may show somebody else. */
  readonly notBefore?: () => number;
}

export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => setTimeout(() => (signal.aborted ? reject(signal.reason) : resolve()), ms));
}

const differ = (a: Frame, b: Frame): boolean => hasChanged(sceneOf(a), sceneOf(b));

/** Adds the live picture to `recent` until `signal` is aborted, and then rejects. */
async function film({ video }: LiveView, recent: RecentFrames, signal: AbortSignal): Promise<never> {
  for (; ; await pause(FRAME_EVERY_MS, signal)) {
    const frame = frameOf(video);
    if (frame) recent.add(frame);
  }
}

/** Runs `choose` while the live picture is being filmed, and encodes the frames that it chooses. */
async function whileFilming(
  live: LiveView,
  signal: AbortSignal,
  choose: (recent: RecentFrames, signal: AbortSignal) => Promise<readonly Frame[]>,
): Promise<Frames> {
  const recent = new RecentFrames();
  const done = new AbortController();
  const running = AbortSignal.any([signal, done.signal]);
  const burst = await Promise.race([film(live, recent, running), choose(recent, running)]).finally(() => done.abort());
  const frames = await Promise.all(burst.map((frame) => encode(frame as CameraFrame, 'image/png')));
  signal.throwIfAborted();
  return frames;
}

/** Nothing when the server has no time for guidance just now. */
export async function guidanceOn(frame: Frame, live: LiveView, signal: AbortSignal): Promise<Guidance | undefined> {
  try {
    const jpeg = await encode(frame as CameraFrame, 'image/jpeg');
    return await post<Guidance>('guide', [jpeg], { timeoutMs: GUIDANCE_TIMEOUT_MS });
  } catch (error) {
    if (!(error instanceof ApiError) || !['timeout', 'busy', 'too-many-images'].includes(error.kind)) throw error;
    signal.throwIfAborted();
    live.show('The server is slow to answer. Still trying…');
    await pause(1000 * (error.problem.retryAfter ?? 0), signal);
    return undefined;
  }
}

function wordsFor({ kind }: Step, { advice }: Guidance): string {
  if (kind === 'served' || kind === 'leaving') return 'Take the hand away, then present it again.';
  return kind === 'hold' || kind === 'decide'
    ? 'Hold still…'
    : (advice ?? 'The veins are faint. Make a fist, and move closer.');
}

/** Resolves once a usable hand has been held still, and rejects once `signal` is aborted. */
export function steadyBurst(live: LiveView, watch: Watch): Promise<Frames> {
  const { signal, minQuality, anew, waitingFor, notBefore = () => 0 } = watch;
  return whileFilming(live, signal, async (recent, running) => {
    const tracker = new VisitTracker();
    let lastSeen: Frame | undefined;
    /** Where the hand lay that must leave first. */
    let earlier: HandPlace | null | undefined = anew ? undefined : null;
    for (; ; await pause(LOOK_EVERY_MS, running)) {
      const { frames, isFrozen } = recent;
      const frame = frames.at(-1);
      if (isFrozen) {
        live.show(FROZEN);
        tracker.interrupt();
      }
      if (!frame || frame === lastSeen || isFrozen || !tracker.wantsLook(frame)) continue;
      lastSeen = frame;
      const guidance = await guidanceOn(frame, live, running);
      running.throwIfAborted();
      const newest = recent.frames.at(-1) as Frame;
      if (!guidance || (newest.at - frame.at > PROMPT_MS && differ(frame, newest))) {
        tracker.interrupt();
        continue;
      }
      const { hand, reason, quality } = guidance;
      if (earlier === undefined && (earlier = hand)) tracker.decided([frame]);
      const step = tracker.see(frames, { hand, usable: !reason && (quality ?? 0) >= minQuality });
      const obstacle = waitingFor?.();
      if (step.kind === 'decide' && !obstacle && step.burst[0].at >= notBefore()) return step.burst;
      if (step.kind === 'compare') {
        tracker.compared(step.burst, Boolean(earlier && hand && distanceMoved(earlier, hand, frame) < MOVED_AWAY));
      } else {
        live.show(obstacle ?? wordsFor(step, guidance), hand, ['hold', 'decide'].includes(step.kind));
      }
    }
  });
}

/** The next few frames, whatever they show. */
export function immediateBurst(live: LiveView, watch: Pick<Watch, 'signal' | 'notBefore'>): Promise<Frames> {
  const { signal, notBefore = () => 0 } = watch;
  return whileFilming(live, signal, async (recent, running) => {
    const fresh = (): Frame[] => recent.frames.filter(({ at }) => at >= notBefore());
    while (fresh().length < REQUESTED_FRAMES) {
      if (recent.isFrozen) throw new Error(FROZEN);
      await pause(FRAME_EVERY_MS, running);
    }
    return fresh();
  });
}

/** Undefined if the server could not tell. */
async function isOtherHand(frame: Frame, still: Blob): Promise<boolean | undefined> {
  try {
    const probe = await encode(frame as CameraFrame, 'image/png');
    return !(await post<Comparison>('compare', { probe, reference: still }, { timeoutMs: GUIDANCE_TIMEOUT_MS })).match;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return undefined;
  }
}

/** Resolves once the camera shows another hand than `still` does, and rejects once `signal` is aborted. */
export async function anotherHand(live: LiveView, still: Blob, signal: AbortSignal): Promise<void> {
  let previous: Frame | undefined;
  let judged: Frame | undefined;
  for (; ; await pause(LOOK_EVERY_MS, signal)) {
    const frame = frameOf(live.video);
    // A hand on its way out is blurred, and might not match its own still.
    const isSettled = frame && previous && !differ(previous, frame);
    previous = frame;
    if (!isSettled || (judged && !differ(judged, frame))) continue;
    const guidance = await guidanceOn(frame, live, signal);
    const isOther = guidance && !guidance.reason && (await isOtherHand(frame, still));
    signal.throwIfAborted();
    if (isOther) return;
    if (isOther === false) judged = frame;
  }
}
