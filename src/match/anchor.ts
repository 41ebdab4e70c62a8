/** Which of one hand's captures the others are laid on. */
import type { VeinPattern } from '../graph/pattern.js';
import type { Registered } from './fusion.js';
import { inverseOf, type Warp } from './warp.js';

/** Two captures that show one hand: the warp from the first to the second, and how well they agree. */
export interface Link {
  readonly warp: Warp;
  readonly agreement: number;
}

/** Only this many, the best in quality, are tried as the anchor: enough to outvote a spoiled one. */
const CANDIDATES = 3;

export interface Anchored<Capture> {
  readonly anchor: Capture;
  readonly registered: readonly Registered[];
  /** Those that do not match the anchor. */
  readonly strays: readonly Capture[];
}

/** The anchor is the capture that the others agree with most. A spoiled one can look good, but agrees with few. */
export function chooseAnchor<Capture extends VeinPattern>(
  captures: readonly Capture[],
  link: (a: Capture, b: Capture) => Link | undefined,
): Anchored<Capture> {
  const ranked = captures.toSorted((a, b) => b.quality - a.quality || a.placement.x - b.placement.x);
  const links: (Link | undefined)[][] = [];
  for (const [row, candidate] of ranked.slice(0, CANDIDATES).entries()) {
    links[row] = ranked.map((other, column) => {
      if (column >= row) return column === row ? undefined : link(candidate, other);
      const back = links[column][row];
      return back && { ...back, warp: inverseOf(back.warp) };
    });
  }
  const totals = links.map((row) => row.reduce((sum, found) => sum + (found?.agreement ?? 0), 0));
  const best = totals.indexOf(Math.max(...totals));
  return {
    anchor: ranked[best],
    registered: links[best].flatMap((found, k) => (found ? [{ pattern: ranked[k], warp: found.warp }] : [])),
    strays: ranked.filter((_, k) => k !== best && links[best][k] === undefined),
  };
}
