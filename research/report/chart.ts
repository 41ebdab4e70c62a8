// Draws one plot as an SVG document that stands alone: white background, legend inside, no outside resource.
import * as Plot from '@observablehq/plot';
import { parseHTML } from 'linkedom';
import type { Point } from '../evaluation/statistics/curves.js';
import type { Interval } from '../evaluation/statistics/intervals.js';
import type { Axis } from './axes.js';
import { type Content, html, Markup, tag } from './html.js';

const WIDTH = 500;
const PLOT_HEIGHT = 380;
const LEGEND_ROW = 19;
const MARGINS = { marginLeft: 70, marginRight: 18, marginBottom: 52 };
const MAX_LABEL = 56;
const INK = '#1c2530';

/** Okabe and Ito's colours, which colour-blind readers tell apart; the dashes do that in print. */
const COLOURS = ['#0072b2', '#d55e00', '#009e73', '#cc79a7', '#e69f00', '#56b4e9', '#000000'];
const DASHES = ['none', '7 3', '2 3', '9 3 2 3'];

export interface Pen {
  readonly colour: string;
  readonly dash: string;
}

export const pen = (at: number): Pen => ({ colour: COLOURS[at % COLOURS.length], dash: DASHES[at % DASHES.length] });

export const GUIDE_PEN: Pen = { colour: '#7b8794', dash: '4 4' };

export interface Series {
  readonly label: string;
  readonly pen: Pen;
  readonly line?: readonly Point[];
  readonly dots?: readonly Point[];
  readonly band?: readonly (readonly [x: number, interval: Interval | null])[];
  readonly bars?: readonly (readonly [from: number, to: number, height: number])[];
}

export interface Chart {
  /** Its file's, without the extension. */
  readonly name: string;
  readonly title: string;
  readonly caption: Content;
  readonly x: Axis;
  readonly y: Axis;
  readonly series: readonly Series[];
}

function marksOf({ x, y }: Chart, { pen, line = [], dots = [], band = [], bars = [] }: Series): Plot.Markish[] {
  const { colour, dash } = pen;
  const placed = ([along, ...heights]: readonly number[]): number[] => [x.place(along), ...heights.map(y.place)];
  const stroke = { stroke: colour, strokeWidth: pen === GUIDE_PEN ? 1.2 : 2.2, strokeDasharray: dash };
  const bounds = band.flatMap(([along, interval]) => (interval ? [placed([along, ...interval])] : []));
  const top = (bar: readonly number[]): number => y.place(bar[2]);
  return [
    Plot.areaY(bounds, { x: '0', y1: '1', y2: '2', fill: colour, fillOpacity: 0.13, clip: true }),
    Plot.rect(bars, { x1: '0', x2: '1', y1: y.domain[0], y2: top, fill: colour, fillOpacity: 0.65 }),
    Plot.line(line.map(placed), { ...stroke, strokeLinecap: 'butt', clip: true }),
    Plot.dot(dots.map(placed), { fill: colour, stroke: 'white', strokeWidth: 1, r: 4 }),
  ];
}

/** Plot's own legend is HTML beside the SVG, which a file of its own would lose. */
function legendOf(series: readonly Series[]): string {
  const entries = series.map(({ label, pen: { colour, dash }, bars }, at) => {
    const letters = [...label];
    const text =
      letters.length > MAX_LABEL ? `${letters.slice(0, 30).join('')}…${letters.slice(31 - MAX_LABEL).join('')}` : label;
    return html`<g transform="translate(${MARGINS.marginLeft},${LEGEND_ROW * (at + 0.8)})">
      <path
        d="M0,0h26"
        stroke="${colour}"
        stroke-width="${bars ? 10 : 2.2}"
        stroke-opacity="${bars ? 0.65 : 1}"
        stroke-dasharray="${bars ? 'none' : dash}"
      ></path>
      <text x="34" dy="0.32em" text-anchor="start">${text}</text>
    </g>`;
  });
  return html`<g aria-label="legend">${entries}</g>`.text;
}

/** The places of an axis's own ticks, or else how many the library should choose. */
const ticksOf = ({ ticks }: Axis): number[] | number => (ticks ? [...ticks.keys()] : 6);

function axisOf(axis: Axis, labelOffset: number): Plot.AxisOptions {
  const { label, ticks } = axis;
  const tickFormat = ticks && ((place: number) => ticks.get(place));
  return {
    label,
    labelAnchor: 'center',
    labelArrow: 'none',
    labelOffset,
    ticks: ticksOf(axis),
    tickSize: 4,
    tickFormat,
  };
}

function drawChart(chart: Chart): string {
  const { title, x, y, series } = chart;
  const marginTop = LEGEND_ROW * (series.length + 1);
  const grid = (axis: Axis): Plot.GridXOptions => ({ ticks: ticksOf(axis), strokeOpacity: 0.09 });
  const svg = Plot.plot({
    document: parseHTML('<html></html>').document,
    className: 'chart',
    width: WIDTH,
    height: PLOT_HEIGHT + marginTop,
    ...MARGINS,
    marginTop,
    inset: 7,
    x: { type: 'linear', domain: x.domain },
    y: { type: 'linear', domain: y.domain },
    marks: [
      Plot.gridX(grid(x)),
      Plot.gridY(grid(y)),
      Plot.frame({ strokeOpacity: 0.45 }),
      Plot.axisX(axisOf(x, MARGINS.marginBottom - 12)),
      Plot.axisY(axisOf(y, MARGINS.marginLeft - 6)),
      // The first system is drawn last, over the others.
      series.toReversed().map((one) => marksOf(chart, one)),
    ],
  });
  const attributes = {
    xmlns: 'http://www.w3.org/2000/svg',
    role: 'img',
    color: INK,
    'font-size': '13',
    'font-family': 'Helvetica, Arial, sans-serif',
  };
  for (const [name, value] of Object.entries(attributes)) svg.setAttribute(name, value);
  const backdrop = html`<title>${title}</title><rect width="100%" height="100%" fill="white"></rect>`.text;
  return svg.outerHTML.replace('>', () => `>${backdrop}`).replace(/<\/svg>$/, () => `${legendOf(series)}</svg>`);
}

/** Every name that `Figures` may give a file, so that a new report can clear away an earlier one's. */
export const PLOT_FILE = /^(roc|det|promised-fmr|cmc|fnir-fpir|error-discard|(scores|conditions)(-\d+)?)\.svg$/;

/** Numbers the plots of a page as they are placed, and keeps each for a file of its own. */
export class Figures {
  readonly files = new Map<string, string>();

  /** Null where none of the charts has anything to draw. */
  place(...charts: (Chart | null)[]): Markup | null {
    const figures = charts.flatMap((chart) => {
      if (!chart?.series.length) return [];
      const svg = drawChart(chart);
      this.files.set(`${chart.name}.svg`, svg);
      const caption = html`<b>Figure ${this.files.size}. ${chart.title}.</b> ${chart.caption}`;
      return tag('figure', new Markup(svg), tag('figcaption', caption));
    });
    return figures.length > 0 ? html`<div class="plots">${figures}</div>` : null;
  }
}
