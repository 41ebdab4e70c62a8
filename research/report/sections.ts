// The sections of the page that hold figures.
import type { Analysis } from '../evaluation/figures/analysis.js';
import { CONFIDENCE, MIN_PEOPLE } from '../evaluation/statistics/bootstrap.js';
import { countText, percent } from './format.js';
import type { Metrics, SystemMetrics } from '../evaluation/metrics.js';
import { prefixOf } from '../evaluation/figures/warnings.js';
import type { Figures } from './chart.js';
import { type Content, html, type Markup } from './html.js';
import { mainTables } from './main-table.js';
import {
  cmcPlot,
  conditionPlot,
  detPlot,
  discardPlot,
  histogramPlot,
  openSetPlot,
  nominalPlot,
  rocPlot,
} from './plots.js';
import { conditionTable, figureTable, identificationTable, nominalTable, recallTable } from './tables.js';

const BAND = `The band is the ${percent(CONFIDENCE)} interval.`;
const NOT_PAIRED = 'A difference is given only for a system with the same people and as many pairs as the first.';
const NO_INTERVALS = `Confidence intervals take both kinds of pair, from ${MIN_PEOPLE} people or more.`;

export const section = (title: string, ...content: Content[]): Markup =>
  html`<section>
    <h2>${title}</h2>
    ${content}
  </section>`;
const plots = (...figures: Content[]): Markup => html`<div class="plots">${figures}</div>`;

export function verification(analyses: readonly Analysis[], all: Metrics, figures: Figures): Markup {
  const systems = analyses.map(({ metrics }) => metrics);
  const hasIntervals = systems.some(({ intervals }) => intervals.eer);
  const hasDetBand = analyses.length === 1 && analyses[0].band.some(({ interval }) => interval);
  const hasNominalBand = analyses.some(({ nominalPoints }) => nominalPoints.some(({ intervals }) => intervals.fmr));
  return section(
    'Verification (1:1)',
    mainTables(all).map(
      (table) =>
        html`<p>${table.caption}</p>
          ${figureTable(table)}`,
    ),
    !hasIntervals && html`<p>${NO_INTERVALS}</p>`,
    (all.differences?.length ?? 0) < systems.length - 1 && html`<p>${NOT_PAIRED}</p>`,
    plots(
      figures.place('roc', rocPlot(analyses), 'Higher is better. The AUC is that of the whole curve on linear axes.'),
      figures.place('det', detPlot(analyses), `Normal-deviate axes; lower is better. ${hasDetBand ? BAND : ''}`),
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
        nominalPlot(analyses),
        html`A score <i>s</i> has the nominal FMR 10<sup>−<i>s</i>/10</sup>. It holds on and below the diagonal.
          ${hasNominalBand && BAND}`,
      ),
    ),
    systems.map(
      (one) =>
        one.promisedFmr.length > 0 &&
        html`<h3>${prefixOf(systems, one)}Nominal and observed rates</h3>
          ${nominalTable(one)}`,
    ),
  );
}

export function quality(systems: readonly SystemMetrics[], figures: Figures): Content {
  const figure = figures.place(
    'error-discard',
    discardPlot(systems),
    'FNMR among the pairs that are kept (ISO/IEC 29794-1), at the default threshold, or at the equal-error threshold ' +
      'for uncalibrated scores. A pair has the lower of its two qualities. A steep fall means that quality predicts errors.',
  );
  return figure && section('Quality', plots(figure));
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

/** The methods of one evaluation share a projection, which is shown once. */
function projection(systems: readonly SystemMetrics[]): Content {
  const projected = systems.filter(({ projectedRecall }) => projectedRecall.some(({ index }) => index !== null));
  const distinct = new Map(projected.toReversed().map((one) => [JSON.stringify(one.projectedRecall), one]));
  return [...distinct.values()].toReversed().map(
    (one) =>
      html`<h3>${prefixOf(systems, one)}Projected recall in a large gallery</h3>
        <p>
          A projection, not a measurement: the share of these ${countText(one.comparedPairs.genuine)} genuine pairs that
          would survive each stage of a search among hands that score as these ${countText(one.comparedPairs.impostor)}
          impostor pairs do.
        </p>
        ${recallTable(one)}`,
  );
}

export function identification(analyses: readonly Analysis[], figures: Figures): Markup {
  const systems = analyses.map(({ metrics }) => metrics);
  const title = 'Identification (1:N)';
  if (systems.every((system) => system.identification === null)) {
    return section(
      title,
      html`<p>Not measured: it takes several people, and a score for every probe against every enrolled hand.</p>`,
      projection(systems),
    );
  }
  return section(
    title,
    html`<p>
      Each probe is searched for in the whole gallery (mated), and again with its person taken out (non-mated).
      ${systems.some((one) => one.identification?.search === 'index') && 'Shortlist recall is how often the right hand reaches the full matcher. Refused probes count as failed searches.'}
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
    projection(systems),
  );
}
