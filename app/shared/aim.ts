// What a camera's measures should be, and the one thing to change next, alike on the command line and in the console.
import type { Measures } from '../../src/image/measures.js';
import type { Geometry } from '../../verify/geometry.js';

/** What the engine's `guide` says of a frame. */
export interface Sight {
  readonly reason: string | null;
  readonly advice: string | null;
  readonly quality: number | null;
  readonly measures: Measures | null;
}

interface Target {
  readonly name: string;
  readonly show: (value: number) => string;
  readonly least?: { readonly value: number; readonly remedy: string };
  readonly most?: { readonly value: number; readonly remedy: string };
}

const whole = (value: number): string => value.toFixed(0);
const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;

const LESS_LIGHT = 'Dim the light or shorten the exposure.';

/**
 * In the order in which to put them right, since each spoils those after it. The least width is the hand frame's own;
 * the other limits leave a margin around what the training images measure.
 */
const TARGETS = {
  handWidth: {
    name: 'Width of the hand',
    show: (pixels) => `${whole(pixels)} px`,
    least: { value: 160, remedy: 'Move the camera closer, zoom in, or raise the resolution.' },
  },
  skinLevel: {
    name: 'Level of the skin',
    show: whole,
    least: { value: 100, remedy: 'Add light, or lengthen the exposure.' },
    most: { value: 220, remedy: LESS_LIGHT },
  },
  clipping: { name: 'Clipping', show: percent, most: { value: 0.02, remedy: LESS_LIGHT } },
  flicker: {
    name: 'Flicker',
    show: percent,
    most: { value: 0.01, remedy: 'Run the light on direct current, fix the exposure, and shade the hand from lamps.' },
  },
  sharpness: {
    name: 'Sharpness',
    show: (ratio) => ratio.toFixed(2),
    least: { value: 1.5, remedy: 'Focus on the hand, and shorten the exposure if it moves.' },
  },
  quality: {
    name: 'Quality',
    show: whole,
    least: { value: 40, remedy: 'Make a loose fist. Use light of about 850 nm, and no infrared-cut filter.' },
  },
} satisfies Record<keyof Measures | 'quality', Target>;

export interface Reading {
  readonly name: string;
  readonly value: string;
  readonly target: string;
  /** What to change, if the value is off its target. */
  readonly remedy?: string;
}

function readingOf({ name, show, least, most }: Target, value: number | null = null): Reading {
  const target = [least && `at least ${show(least.value)}`, most && `at most ${show(most.value)}`];
  const missed = value === null ? undefined : least && value < least.value ? least : most && value > most.value && most;
  return {
    name,
    value: value === null ? '–' : show(value),
    target: target.filter(Boolean).join(', '),
    remedy: missed ? missed.remedy : undefined,
  };
}

/** While the hand is not alone and wholly in view, its measures mislead. */
const PLACING_FIRST = ['partly-out-of-view', 'several-hands'];

/** `next` is null when nothing is left to change. */
export function aimOf({ reason, advice, quality, measures }: Sight): { readings: Reading[]; next: string | null } {
  const values = { ...measures, quality };
  const readings = Object.entries(TARGETS).map(([key, target]) => readingOf(target, values[key as 'quality']));
  const remedy = readings.find((reading) => reading.remedy)?.remedy;
  return { readings, next: (PLACING_FIRST.includes(reason ?? '') ? advice : remedy) ?? advice };
}

export const NOTHING_TO_CHANGE = 'Nothing. The camera and the light are right.';

export function aimLines(sight: Sight): string[] {
  const { readings, next } = aimOf(sight);
  const lines = readings.map(
    ({ name, value, target, remedy }) => `${remedy ? '!' : ' '} ${name.padEnd(18)}${value.padStart(7)}  (${target})`,
  );
  return [...lines, `To change next: ${next ?? NOTHING_TO_CHANGE}`];
}

/** About a second of looks. */
const SIGHTS_KEPT = 6;

const median = (values: number[]): number => values.sort((a, b) => a - b)[(values.length - 1) >> 1];

/** Follows a live picture. A light may pulse from frame to frame and draw no bands, which one frame cannot show. */
export class Sights {
  private levels: number[] = [];

  add({ reason, advice, quality, measures }: Sight): Sight {
    this.levels = measures ? [...this.levels, measures.skinLevel].slice(-SIGHTS_KEPT) : [];
    const { levels } = this;
    if (!measures || levels.length < SIGHTS_KEPT) return { reason, advice, quality, measures };
    const pulse = median(levels.slice(1).map((level, k) => Math.abs(level - levels[k]) / (level + levels[k]) || 0));
    return { reason, advice, quality, measures: { ...measures, flicker: Math.max(measures.flicker, pulse) } };
  }
}

export function geometryWords(geometry?: Geometry): string {
  if (!geometry) return 'Hold an enrolled hand still in view, to check for mirroring and stretch.';
  const { recognised, mirrored, stretch } = geometry;
  if (!recognised) return 'This hand is not recognised, mirrored or not. Show an enrolled one.';
  const faults = [
    mirrored && "The picture is mirrored. Change the camera's flip setting.",
    stretch !== 1 &&
      `The picture is stretched, about ${Math.max(stretch, 1 / stretch).toFixed(1)} times too ${stretch > 1 ? 'wide' : 'tall'}. ` +
        "Choose a frame size with the sensor's own shape.",
  ];
  return faults.filter(Boolean).join(' ') || 'The picture is neither mirrored nor stretched.';
}
