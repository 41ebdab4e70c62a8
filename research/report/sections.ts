// The sections of the page that hold figures.
import type { Analysis } from '../evaluation/analysis.js';
import { CONFIDENCE, MIN_PEOPLE } from '../evaluation/bootstrap.js';
import { percent } from '../evaluation/format.js';
import type { SystemMetrics } from '../evaluation/metrics.js';
import { prefixOf } from '../evaluation/warnings.js';
import type { Figures } from './figures.js';
import { type Content, html, type Markup } from './html.js';
import { cmcPlot, conditionPlot, detPlot, histogramPlot, openSetPlot, promisePlot, rocPlot } from './plots.js';
import { conditionTable, identificationTable, promiseTable, verificationTable } from './tables.js';

const BAND = `The band is the ${percent(CONFIDENCE)} interval.`;
const INTERVALS = `Beside a rate stands its ${percent(CONFIDENCE)} confidence interval, from a bootstrap over people, or its count.`;
const NO_INTERVALS = `Confidence intervals take both kinds of pair, from ${MIN_PEOPLE} people or more.`;

export const section = (title: string, ...content: Content[]): Markup =>
  html`<section>
    <h2>${title}</h2>
    ${content}
  </section>`;
const plots = (...figures: Content[]): Markup => html`<div class="plots">${figures}</div>`;

export function verification(analyses: readonly Analysis[], figures: Figures): Markup {
  const systems = analyses.map(({ metrics }) => metrics);
  const hasIntervals = systems.some(({ intervals }) => intervals.eer);
  const band = hasIntervals ? BAND : '';
  return section(
    'Verification (1:1)',
    html`<p>${hasIntervals ? INTERVALS : NO_INTERVALS}</p>`,
    verificationTable(systems),
    plots(
      figures.place('roc', rocPlot(analyses), 'Higher is better. The AUC is that of the whole curve on linear axes.'),
      figures.place(
        'det',
        detPlot(analyses),
        `Normal-deviate axes; lower is better. ${systems.length === 1 ? band : ''}`,
      ),
      analyses.map((one, at) =>
        figures.place(
          'scores',
          histogramPlot(one),
          'Pairs with a refused capture have no score and are not drawn.',
          at,
        ),
      ),
      figures.place(
        'promised-fmr',
        promisePlot(analyses),
        html`A score <i>s</i> promises an FMR of 10<sup>−<i>s</i>/10</sup>. On or below the diagonal, the promise is
          kept. ${band}`,
      ),
    ),
    systems.map(
      (one) =>
        one.promisedFmr.length > 0 &&
        html`<h3>${prefixOf(systems, one)}Thresholds and their promises</h3>
          ${promiseTable(one)}`,
    ),
  );
}

export function conditions(systems: readonly SystemMetrics[], figures: Figures): Content {
  const parts = systems.flatMap((system, at) => {
    if (system.conditions.length === 0) return [];
    const [{ against }] = system.conditions;
    const pairs = against
      ? `Images in each condition against images in the ${against} condition.`
      : 'For each condition, the pairs with an image in it.';
    return html`<p>${prefixOf(systems, system)}${pairs}</p>
      ${conditionTable(system)}${plots(figures.place('conditions', conditionPlot(system), pairs, at))}`;
  });
  return parts.length > 0 && section('By condition', parts);
}

export function identification(analyses: readonly Analysis[], figures: Figures): Markup {
  const systems = analyses.map(({ metrics }) => metrics);
  const title = 'Identification (1:N)';
  if (systems.every((system) => system.identification === null)) {
    return section(
      title,
      html`<p>Not measured: it takes several people, and a score for every probe against every enrolled hand.</p>`,
    );
  }
  return section(
    title,
    html`<p>
      Each probe is searched for in the whole gallery (mated), and again with its person taken out (non-mated).
      ${systems.some((one) => one.identification?.search === 'index') && 'Shortlist recall is how often the index passes the right hand on to the matcher.'}
    </p>`,
    identificationTable(systems),
    plots(
      figures.place(
        'cmc',
        cmcPlot(analyses),
        'Mated searches whose hand is returned within each rank. A tie goes to the impostor.',
      ),
      figures.place(
        'fnir-fpir',
        openSetPlot(analyses),
        'A mated search succeeds if its hand comes first and reaches the threshold. Lower is better.',
      ),
    ),
  );
}
