import { svg } from './dom.js';

const RING = 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z';

/** Outlines on a grid of 24. */
const OUTLINES = {
  identify: 'M4 8V4h4M16 4h4v4M20 16v4h-4M8 20H4v-4M12 17v-5L9 8M12 12l3-4',
  verify: 'M12 3 5 6v6c0 4 3 7.5 7 9 4-1.5 7-5 7-9V6zM9 12l2 2 4-4',
  enrol: 'M10 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM3 21c0-4 3-6 7-6h2M18 14v6M15 17h6',
  subjects: 'M9 5a3 3 0 1 0 0 7 3 3 0 0 0 0-7zM3 20c0-3 2-5 6-5s6 2 6 5M16 5c4 1 4 6 0 7M18 15c2 1 3 2 3 5',
  doors: 'M6 21V3h12v18M3 21h18M14 12v1',
  keys: 'M8 11a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM11 12l9-8M16 8l3 3',
  audit: 'M5 3h14v18H5zM9 8h6M9 12h6M9 16h3',
  upload: 'M12 15V4M8 8l4-4 4 4M4 15v5h16v-5',
  camera: 'M3 7h4l2-2h6l2 2h4v12H3zM12 10a3 3 0 1 0 0 6 3 3 0 0 0 0-6z',
  good: `${RING}M8 12l3 3 5-6`,
  bad: `${RING}M9 9l6 6M15 9l-6 6`,
  warn: 'M12 4 2 20h20zM12 10v4M12 17v.1',
};

export type IconName = keyof typeof OUTLINES;

export function icon(name: IconName): SVGElement {
  return svg('svg', { class: 'icon', viewBox: '0 0 24 24', 'aria-hidden': 'true' }, svg('path', { d: OUTLINES[name] }));
}
