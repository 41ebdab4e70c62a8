/** Graphs drawn over pictures, as PNG files. */
import sharp from 'sharp';
import type { Examination } from '../../src/engine/extract.js';
import type { VeinGraph } from '../../src/graph/vein-graph.js';
import { toImage } from '../../src/image/decode.js';
import { HAND_FRAME } from '../../src/image/map-grid.js';
import { skinAt } from '../../src/image/locate.js';
import { largest, mapPlane, type Plane } from '../../src/image/plane.js';
import type { NodePair } from '../../src/match/assignment.js';

/** Pictures of the frame are enlarged by this, so that single nodes can be told apart. */
const ZOOM = 3;

/** Distinct from grey, and from each other under colour blindness. */
const COLOURS = { graph: '#0a84d6', match: '#f5a000' };

export const pngOf = (plane: Plane): Promise<Buffer> => toImage(plane).png().toBuffer();

/** With its brightest pixel white. */
export function brightened(plane: Plane): Plane {
  const gain = 1 / largest(plane.data);
  return mapPlane(plane, (level) => gain * level);
}

async function picture(plane: Plane, width: number, height: number): Promise<string> {
  const png = await pngOf(plane);
  return `<image x="-.5" y="-.5" width="${width}" height="${height}" href="data:image/png;base64,${png.toString('base64')}"/>`;
}

function render(width: number, height: number, zoom: number, content: string): Promise<Buffer> {
  const size = `width="${zoom * width}" height="${zoom * height}" viewBox="-.5 -.5 ${width} ${height}"`;
  return sharp(Buffer.from(`<svg xmlns="http://www.w3.org/2000/svg" ${size}>${content}</svg>`))
    .png()
    .toBuffer();
}

function graphMarks({ x, y, edges }: VeinGraph): string {
  const lines = Array.from(edges, (node, k) => `${k % 2 === 0 ? 'M' : 'L'}${x[node]} ${y[node]}`).join('');
  const dots = Array.from(x, (_, node) => `<circle cx="${x[node]}" cy="${y[node]}" r="1.6"/>`).join('');
  return `<path d="${lines}" stroke="${COLOURS.graph}" stroke-width=".8"/><g fill="${COLOURS.graph}">${dots}</g>`;
}

/** What is not skin is darkened to this share of its brightness. */
const DIMMED = 0.3;

/** The image with all but skin dimmed, and a circle on the back of each hand; or as it is, if the finder did not run. */
export async function drawSighting(image: Plane, { maps, hand, rivals = [] }: Examination): Promise<Buffer> {
  if (!maps) return pngOf(image);
  const { width, height } = image;
  const skin = skinAt(maps, { x: 0, y: 0, scale: 1 }, width, height);
  const lit = mapPlane(image, (level, i) => (skin[i] ? level : DIMMED * level));
  const circles = (hand ? [hand, ...rivals] : rivals).map(
    ({ x, y, radius }) =>
      `<circle cx="${x}" cy="${y}" r="${radius}" fill="none" stroke="${COLOURS.match}" stroke-width="${radius / 40}"/>`,
  );
  return render(width, height, 1, (await picture(lit, width, height)) + circles.join(''));
}

/** A plane that covers the hand frame, at any resolution, with a graph over it if one is given. */
async function frameMarks(plane: Plane, graph?: VeinGraph): Promise<string> {
  return (await picture(plane, HAND_FRAME, HAND_FRAME)) + (graph ? graphMarks(graph) : '');
}

export async function drawFrame(plane: Plane, graph?: VeinGraph): Promise<Buffer> {
  return render(HAND_FRAME, HAND_FRAME, ZOOM, await frameMarks(plane, graph));
}

export interface DrawnHand {
  readonly frame: Plane;
  readonly graph: VeinGraph;
}

export async function drawMatch(a: DrawnHand, b: DrawnHand, pairs: readonly NodePair[]): Promise<Buffer> {
  const left = await frameMarks(a.frame, a.graph);
  const right = `<g transform="translate(${HAND_FRAME})">${await frameMarks(b.frame, b.graph)}</g>`;
  const joins = pairs
    .map(([i, j]) => `M${a.graph.x[i]} ${a.graph.y[i]}L${HAND_FRAME + b.graph.x[j]} ${b.graph.y[j]}`)
    .join('');
  const lines = `<path d="${joins}" stroke="${COLOURS.match}" stroke-width=".5"/>`;
  return render(2 * HAND_FRAME, HAND_FRAME, ZOOM, left + right + lines);
}
