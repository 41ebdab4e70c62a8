// The sections of the page that hold figures.
import type { Analysis } from '../evaluation/figures/analysis.js';
import { MIN_PEOPLE } from '../evaluation/statistics/bootstrap.js';
import { countText } from './format.js';
import type { Metrics, SystemMetrics } from '../evaluation/metrics.js';
import { prefixOf } from '../evaluation/figures/warnings.js';
import type { Figures } from './chart.js';
import { type Content, html, type Markup, tag } from './html.js';
import { conditionRows, mainTables } from './main-table.js';
import {
  cmcPlot,
  conditionPlot,
  detPlot,
  discardPlot,
  histogramPlot,
  nominalPlot,
  openSetPlot,
  rocPlot,
} from './plots.js';
import { figureTable, identificationTable, nominalTable, recallTable } from './tables.js';

const NOT_PAIRED = 'A difference is given only for a system with the same people and as many pairs as the first.';
const NO_INTERVALS = `Confidence intervals take both kinds of pair, from ${MIN_PEOPLE} people or more.`;
const NO_SEARCHES = 'Not measured: it takes several people, and a score for every probe against every enrolled hand.';
const SEARCHES =
  'Each probe is searched for in the whole gallery (mated), and again with its person taken out (non-mated).';
const INDEX_SEARCHES =
  ' Shortlist recall is how often the right hand reaches the full matcher. Refused probes count as failed searches.';

export const section = (title: string, ...content: Content[]): Markup => tag('section', tag('h2', title), content);

export function verification(analyses: readonly Analysis[], all: Metrics, figures: Figures): Markup {
  const { systems = [all], differences = [] } = all;
  const calibrated = systems.filter(({ promisedFmr }) => promisedFmr.length > 0);
  return section(
    'Verification (1:1)',
    mainTables(all).map((table) => [tag('p', table.caption), figureTable(table)]),
    !systems.some(({ intervals }) => intervals.eer) && tag('p', NO_INTERVALS),
    differences.length < systems.length - 1 && tag('p', NOT_PAIRED),
    figures.place(rocPlot(analyses), detPlot(analyses), ...analyses.map(histogramPlot), nominalPlot(analyses)),
    calibrated.map((one) => [tag('h3', prefixOf(systems, one), 'Nominal and observed rates'), nominalTable(one)]),
  );
}

export function quality(systems: readonly SystemMetrics[], figures: Figures): Content {
  const figure = figures.place(discardPlot(systems));
  return figure && section('Quality', figure);
}

export function conditions(systems: readonly SystemMetrics[], figures: Figures): Content {
  const parts = systems.flatMap((system, at) => {
    if (system.conditions.length === 0) return [];
    const [{ against }] = system.conditions;
    const pairs = against
      ? `Images in each condition against images in the ${against} condition.`
      : 'For each condition, the pairs with an image in it.';
    const figure = figures.place(conditionPlot(system, at, pairs));
    const columns = system.conditions.map(({ condition }) => condition);
    const table = figureTable({ columns, rows: conditionRows(system.conditions) });
    return [tag('p', prefixOf(systems, system), pairs), table, figure];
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

export function identification(systems: readonly SystemMetrics[], figures: Figures): Markup {
  const title = 'Identification (1:N)';
  if (systems.every((one) => !one.identification)) return section(title, tag('p', NO_SEARCHES), projection(systems));
  return section(
    title,
    tag('p', SEARCHES, systems.some((one) => one.identification?.search === 'index') && INDEX_SEARCHES),
    identificationTable(systems),
    figures.place(cmcPlot(systems), openSetPlot(systems)),
    projection(systems),
  );
}
