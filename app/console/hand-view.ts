// Draws vein graphs over the pictures of their hands.
import type { Explanation, HandView } from '../server/schemas/results.js';
import { type Child, html, svg } from './dom.js';

/** In the pixels of the hand frame. */
const GAP = 14;
const NODE_RADIUS = 1.5;
const PAIRED_RADIUS = 2.1;

type Point = readonly [number, number];

function line(kind: string, [x1, y1]: Point, [x2, y2]: Point): SVGElement {
  return svg('line', { class: kind, x1, y1, x2, y2 });
}

/** The picture is cut to a disc, so that it looks the same however it is turned. */
function hand(view: HandView, paired: readonly number[], transform?: string): SVGElement {
  const { picture, size, nodes, edges } = view;
  const dots = nodes.map(([cx, cy], node) =>
    paired.includes(node)
      ? svg('circle', { class: 'node paired', cx, cy, r: PAIRED_RADIUS })
      : svg('circle', { class: 'node', cx, cy, r: NODE_RADIUS }),
  );
  return svg(
    'g',
    { transform },
    svg('image', { href: picture, width: size, height: size, 'clip-path': 'circle(50%)' }),
    edges.map(([from, to]) => line('edge', nodes[from], nodes[to])),
    dots,
  );
}

function figure(label: string, width: number, height: number, shapes: Child, captions: Child[]): HTMLElement {
  return html(
    'figure',
    { class: captions.length === 1 ? 'hands single' : 'hands' },
    svg('svg', { viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': label }, shapes),
    html('figcaption', {}, ...captions.map((caption) => html('span', {}, caption))),
  );
}

export function oneHand(view: HandView): HTMLElement {
  const label = `The extracted veins, as a graph of ${view.nodes.length} nodes`;
  return figure(label, view.size, view.size, hand(view, []), ['The extracted veins']);
}

function withheld(size: number): SVGElement[] {
  const x = 1.5 * size + GAP;
  return [
    svg('circle', { class: 'withheld', cx: x, cy: size / 2, r: size / 2 - 1 }),
    svg('text', { x, y: size / 2 - 4 }, 'An enrolled hand is shown only'),
    svg('text', { x, y: size / 2 + 13 }, 'beside a capture that is accepted'),
  ];
}

/** The capture, turned to lie as the enrolled hand does, beside that hand, with the matched nodes joined. */
export function twoHands({ probe, reference, pairs, rotation }: Explanation, referenceCaption: Child): HTMLElement {
  const { size } = probe;
  const width = 2 * size + GAP;
  if (!reference) {
    const shapes = [hand(probe, []), ...withheld(size)];
    return figure('The veins of the capture', width, size, shapes, ['This capture', referenceCaption]);
  }
  const turn = new DOMMatrix()
    .translate(size / 2, size / 2)
    .rotate((rotation * 180) / Math.PI)
    .translate(-size / 2, -size / 2);
  const shift = new DOMMatrix().translate(size + GAP, 0);
  const place = (matrix: DOMMatrix, [x, y]: Point): Point => {
    const point = matrix.transformPoint({ x, y });
    return [point.x, point.y];
  };
  const [probeNodes, referenceNodes] = [0, 1].map((side) => pairs.map((pair) => pair[side]));
  const shapes = [
    hand(probe, probeNodes, turn.toString()),
    hand(reference, referenceNodes, shift.toString()),
    ...pairs.map(([from, to]) => line('pair', place(turn, probe.nodes[from]), place(shift, reference.nodes[to]))),
  ];
  const label = `The two vein graphs, with ${pairs.length} matched nodes joined`;
  return figure(label, width, size, shapes, ['This capture', referenceCaption]);
}
