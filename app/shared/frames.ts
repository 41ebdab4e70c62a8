// A camera's newest frames, and two cheap questions about them: is the camera frozen, and has the scene changed?

/** 8-bit grey levels, row after row. */
export interface Frame {
  readonly data: Uint8Array;
  readonly width: number;
  readonly height: number;
  /** When it arrived, in milliseconds of a steady clock. */
  readonly at: number;
}

/** The longest burst. Older frames are dropped, so that a slow machine never judges the past. */
export const FRAMES_KEPT = 10;

/** Noise changes every frame of a live sensor. A video encoder may still repeat a picture until its next key frame. */
const FROZEN_AFTER_MS = 2000;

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

/** One grey level all over, as when nothing is lit. A working camera repeats such a frame too. */
const isBlank = ({ data }: Frame): boolean => isSame(data.subarray(1), data.subarray(0, -1));

export class RecentFrames {
  /** Oldest first, with no repeats. The array is replaced and never changed, so a caller may hold on to it. */
  frames: readonly Frame[] = [];
  isFrozen = false;

  /** False for a repeat of the last frame, which shows nothing about the present and is dropped. */
  add(frame: Frame): boolean {
    const last = this.frames.at(-1);
    if (last && isSame(last.data, frame.data) && !isBlank(frame)) {
      this.isFrozen = frame.at - last.at >= FROZEN_AFTER_MS;
      return false;
    }
    this.frames = [...this.frames, frame].slice(-FRAMES_KEPT);
    this.isFrozen = false;
    return true;
  }
}
