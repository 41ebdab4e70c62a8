import { type Chart, drawChart } from './chart.js';
import { type Content, html, Markup } from './html.js';

/** Every name that `Figures` may give a file, so that a new report can clear away an earlier one's. */
export const PLOT_FILE = /^(roc|det|promised-fmr|cmc|fnir-fpir|(scores|conditions)(-\d+)?)\.svg$/;

/** Numbers the plots of a page as they are placed, and keeps each for a file of its own. */
export class Figures {
  readonly files = new Map<string, string>();

  /** `system` tells apart the files of plots that are drawn once a system. */
  place(name: string, chart: Chart | null, caption: Content, system = 0): Markup | null {
    if (chart === null) return null;
    const svg = drawChart(chart);
    this.files.set(`${name}${system > 0 ? `-${system + 1}` : ''}.svg`, svg);
    return html`<figure>
      ${new Markup(svg)}
      <figcaption><b>Figure ${this.files.size}. ${chart.title}.</b> ${caption}</figcaption>
    </figure>`;
  }
}
