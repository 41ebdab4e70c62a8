// A camera's newest frames, and cheap questions about them: is the camera frozen or blank, and has the scene changed?
import type { Guidance } from '../../src/engine/types.js';

/** 8-bit grey levels, row after row. */
export interface Frame {
  readonly data: Uint8Array;
  readonly width: number;
  readonly height: number;
  /** When it arrived, in milliseconds of a steady clock. */
  readonly at: number;
  /** False for a frame that a video encoder predicted from others. */
  readonly isKey?: boolean;
}

/** The back of a hand, in shares of the frame's width (`x`, `radius`) and height (`y`). */
export type HandPlace = NonNullable<Guidance['hand']>;

/** The longest burst. Older frames are dropped, so that a slow machine never judges the past. */
export const FRAMES_KEPT = 10;

/** Noise changes every frame of a live sensor. In an empty scene, an encoder may hide that from all but its key frames. */
const FROZEN_AFTER = { ms: 2000, keyFrames: 2 };

/**
 * A hand is judged by the square inside its disc, where no camera draws its clock; `reach` is half the side, in radii.
 * Noise changes a third of those pixels or more, and an encoder that polishes a frozen picture seldom changes `share`.
 * A mean change of `movedLevels` is beyond any encoder.
 */
const HAND_CHANGE = { reach: 0.7, share: 0.15, movedLevels: 8 };

/** Each key frame of a frozen picture may differ too, so a hand is alive only with this many changes close together. */
const ALIVE = { frames: 3, withinMs: 700 };

/** Even an unlit scene has noise, which lifts its cells above `level`. A clock may be drawn on the rest of a black one. */
const BLACK = { level: 0.25, share: 0.95 };

/** A scene is a grid of cells, each the mean of a few pixels, which averages the sensor's noise away. */
const GRID = { columns: 32, rows: 24, samples: 4 };

/** A scene has changed when this many cells differ by more than `levels` plus a share of their brightness. */
const CHANGE = { cells: 6, levels: 5, share: 0.08 };

export type Scene = Float32Array;

export function sceneOf({ data, width, height }: Frame): Scene {
  const { columns, rows, samples } = GRID;
  const scene = new Float32Array(columns * rows);
  const [across, down] = [columns * samples, rows * samples];
  for (let v = 0; v < down; v++) {
    const line = width * Math.floor((v * height) / down);
    const firstCell = columns * Math.floor(v / samples);
    for (let u = 0; u < across; u++) {
      scene[firstCell + Math.floor(u / samples)] += data[line + Math.floor((u * width) / across)] / samples ** 2;
    }
  }
  return scene;
}

export function hasChanged(before: Scene, now: Scene): boolean {
  let cells = 0;
  for (let i = 0; i < now.length; i++) {
    if (Math.abs(now[i] - before[i]) > CHANGE.levels + CHANGE.share * before[i]) cells++;
  }
  return cells >= CHANGE.cells;
}

function isSame(a: Uint8Array, b: Uint8Array): boolean {
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return a.length === b.length;
}

/** One grey level all over. A working camera repeats such a frame too. */
const isFlat = ({ data }: Frame): boolean => isSame(data.subarray(1), data.subarray(0, -1));

/** Whether the camera shows nothing, not even noise. Predicted frames of a plain scene may be flat. */
export function isBlank(frame: Frame): boolean {
  if (frame.isKey && isFlat(frame)) return true;
  const scene = sceneOf(frame);
  return scene.filter((level) => level < BLACK.level).length >= BLACK.share * scene.length;
}

/** How a hand's own pixels have changed between two frames. White ones cannot, and are left out. */
export function changeOfHand(before: Frame, now: Frame, hand: HandPlace): 'none' | 'noise' | 'moved' {
  const { data, width, height } = now;
  if (before.width !== width || before.height !== height) return 'moved';
  const reach = HAND_CHANGE.reach * hand.radius * width;
  const span = (centre: number, size: number): number[] =>
    [centre - reach, centre + reach].map((end) => Math.min(size, Math.max(0, Math.round(end))));
  const [left, right] = span(hand.x * width, width);
  const [top, bottom] = span(hand.y * height, height);
  const seen = { pixels: 0, changed: 0, levels: 0 };
  for (let y = top; y < bottom; y++) {
    for (let i = y * width + left; i < y * width + right; i++) {
      const levels = Math.abs(data[i] - before.data[i]);
      if (levels > 0) seen.changed++;
      if (levels > 0 || data[i] < 255) seen.pixels++;
      seen.levels += levels;
    }
  }
  if (seen.levels >= HAND_CHANGE.movedLevels * seen.pixels) return 'moved';
  return seen.changed >= HAND_CHANGE.share * seen.pixels ? 'noise' : 'none';
}

export class RecentFrames {
  /** Oldest first, with no repeats. The array is replaced and never changed, so a caller may hold on to it. */
  frames: readonly Frame[] = [];
  isFrozen = false;
  /** Where a hand was last seen. While there is one, its own pixels alone tell whether a frame is a repeat. */
  hand: HandPlace | null = null;
  /** The last frame that came, if only as a repeat. */
  latest?: Frame;
  private aliveAt = -Infinity;
  private changedAt: number[] = [];
  private repeatedKeyFrames = 0;

  /** False for a repeat of the last frame, which shows nothing about the present and is dropped. */
  add(frame: Frame): boolean {
    const change = this.changeIn(frame);
    this.latest = frame;
    if (change === 'none') {
      if (frame.isKey !== false) this.repeatedKeyFrames++;
      const isTelling = this.hand !== null || this.repeatedKeyFrames >= FROZEN_AFTER.keyFrames;
      this.isFrozen ||= isTelling && frame.at - this.aliveAt >= FROZEN_AFTER.ms;
      return false;
    }
    this.changedAt = [...this.changedAt, frame.at].slice(-ALIVE.frames);
    const hasRun = this.changedAt.length === ALIVE.frames && frame.at - this.changedAt[0] <= ALIVE.withinMs;
    if (change === 'moved' || hasRun) {
      this.aliveAt = frame.at;
      this.repeatedKeyFrames = 0;
      this.isFrozen = false;
    }
    if (!this.isFrozen) this.frames = [...this.frames, frame].slice(-FRAMES_KEPT);
    return !this.isFrozen;
  }

  private changeIn(frame: Frame): ReturnType<typeof changeOfHand> {
    const { latest, hand } = this;
    if (!latest) return 'moved';
    if (hand) return changeOfHand(latest, frame, hand);
    return isSame(latest.data, frame.data) && !isFlat(frame) ? 'none' : 'moved';
  }
}
