// report.html: one page with no script and no outside resource.
import { counted } from '../../datasets/summary.js';
import type { Analysis } from '../analysis.js';
import { CONFIDENCE } from '../bootstrap.js';
import { area, percent, rangeText } from '../format.js';
import type { SystemMetrics } from '../metrics.js';
import { prefixOf, warningsOf } from '../warnings.js';
import { errorsOf, type Pictures } from './errors.js';
import { Figures } from './figures.js';
import { type Content, html, type Markup } from './html.js';
import { cmcPlot, conditionPlot, detPlot, histogramPlot, openSetPlot, promisePlot, rocPlot } from './plots.js';
import { DEFINITIONS, reproduction } from './provenance.js';
import { STYLE } from './style.js';
import { conditionTable, identificationTable, promiseTable, verificationTable } from './tables.js';

export interface PageOptions {
  readonly title?: string;
  readonly seed: number;
  /** Each system's pictures, if they were asked for. */
  readonly pictures?: readonly Pictures[];
}

const BANDS = `Bands are ${percent(CONFIDENCE)} intervals.`;

const section = (title: string, ...content: Content[]): Markup =>
  html`<section>
    <h2>${title}</h2>
    ${content}
  </section>`;
const plots = (...figures: Content[]): Markup => html`<div class="plots">${figures}</div>`;

function tiles({ eer, auc, intervals, fnmrAtFmr, identification }: SystemMetrics): Markup {
  const tile = (
    name: string,
    value: number,
    interval: readonly number[] | null,
    format: (value: number) => string = percent,
  ): Markup =>
    html`<div>
      <dt>${name}</dt>
      <dd><b>${format(value)}</b><small>${interval && rangeText(interval, format)}</small></dd>
    </div>`;
  const strictest = fnmrAtFmr.at(-1);
  return html`<dl class="tiles">
    ${[
      tile('Equal error rate', eer, intervals.eer),
      tile('Area under the ROC', auc, intervals.auc, area),
      strictest && tile(`FNMR at FMR ${percent(strictest.fmr)}`, strictest.fnmr, strictest.interval),
      identification &&
        tile(
          `Rank 1 of ${counted(identification.gallery.hands, 'hand')}`,
          identification.rank1,
          identification.intervals.rank1,
        ),
    ]}
  </dl>`;
}

function header(title: string, systems: readonly SystemMetrics[], hasPictures: boolean): Markup {
  const [{ name, run, people, hands, pairs }] = systems;
  const sizes = [
    counted(people, 'person', 'people'),
    counted(hands, 'hand'),
    counted(pairs.genuine + pairs.impostor, 'pair'),
  ];
  const facts =
    systems.length > 1
      ? systems.map((system) => system.name)
      : [name, ...(run ? [run.protocol] : []), sizes.join(', ')];
  const notices = [
    ...warningsOf(systems),
    ...(hasPictures ? ['This page holds pictures of vein patterns. Share it only as you would the dataset.'] : []),
  ];
  return html`<header>
      <h1>${title}</h1>
      <p>${facts.join(' · ')}</p>
    </header>
    ${notices.map((notice) => html`<p class="warning">${notice}</p>`)} ${systems.length === 1 && tiles(systems[0])}`;
}

function verification(analyses: readonly Analysis[], figures: Figures): Markup {
  const systems = analyses.map(({ metrics }) => metrics);
  return section(
    'Verification (1:1)',
    html`<p>
      Beside each rate stands its ${percent(CONFIDENCE)} confidence interval, from a bootstrap over people, or the count
      that it comes from.
    </p>`,
    verificationTable(systems),
    plots(
      figures.place('roc', rocPlot(analyses), 'Higher is better. The AUC is that of the whole curve on linear axes.'),
      figures.place(
        'det',
        detPlot(analyses),
        `Normal-deviate axes; lower is better. ${systems.length === 1 ? BANDS : ''}`,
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
        `A score s promises an FMR of 10^(−s/10). On or below the diagonal, the promise is kept. ${BANDS}`,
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

function conditions(systems: readonly SystemMetrics[], figures: Figures): Content {
  const parts = systems.flatMap((system, at) => {
    if (system.conditions.length === 0) return [];
    const [{ against }] = system.conditions;
    const pairs = `Images in each condition against ${against ? `images in the ${against} condition` : 'all references'}.`;
    return html`<p>${prefixOf(systems, system)}${pairs}</p>
      ${conditionTable(system)}${plots(figures.place('conditions', conditionPlot(system), pairs, at))}`;
  });
  return parts.length > 0 && section('By condition', parts);
}

function identification(analyses: readonly Analysis[], figures: Figures): Markup {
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

/** The page, and its plots by file name. */
export function drawPage(
  analyses: readonly Analysis[],
  options: PageOptions,
): { page: string; plots: Map<string, string> } {
  const { title = 'Hand-vein recognition performance', seed, pictures } = options;
  const systems = analyses.map(({ metrics }) => metrics);
  const figures = new Figures();
  const errors = systems.map((system, at) =>
    errorsOf(system, pictures?.[at] ?? (() => undefined), prefixOf(systems, system)),
  );
  const page = html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta
          http-equiv="Content-Security-Policy"
          content="default-src 'none'; img-src data:; style-src 'unsafe-inline'"
        />
        <title>${title}</title>
        ${STYLE}
      </head>
      <body>
        ${header(title, systems, pictures !== undefined)}
        <main>
          ${[
            verification(analyses, figures),
            conditions(systems, figures),
            identification(analyses, figures),
            section('Errors and labels', errors),
            section('Reproduction', reproduction(systems, seed)),
            section('Definitions', DEFINITIONS),
          ]}
        </main>
      </body>
    </html>`;
  return { page: `${page.text}\n`, plots: figures.files };
}
