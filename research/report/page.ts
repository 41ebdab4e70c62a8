// report.html: one page with no script and no outside resource.
import { counted } from '../datasets/summary.js';
import type { Analysis } from '../evaluation/figures/analysis.js';
import type { Metrics } from '../evaluation/metrics.js';
import { prefixOf, warningsOf } from '../evaluation/figures/warnings.js';
import { errorsOf, type Pictures } from './errors.js';
import { Figures } from './chart.js';
import { html, type Markup } from './html.js';
import { type Cell, cellText, mainTables } from './main-table.js';
import { DEFINITIONS, reproduction } from './provenance.js';
import { conditions, identification, quality, section, verification } from './sections.js';
import { STYLE } from './style.js';

/** The error rates stand beside the refusals, so that neither can hide the other. */
function tiles(metrics: Metrics): Markup {
  const [{ rows }] = mainTables(metrics);
  const last = (...starts: string[]): typeof rows =>
    rows.filter(({ key }) => starts.some((start) => key.startsWith(start))).slice(-1);
  const shown = [
    ...rows.filter(({ key }) => key === 'eer' || key === 'auc'),
    ...last('fnmrAtFmr'),
    ...last('failureToAcquire'),
    ...last('frrAtEer', 'frrAtFar', 'frrAtDefault'),
    ...last('rank1'),
  ];
  const tile = ({ heading, format, cells: [cell] }: (typeof rows)[number]): Markup => {
    const { figure, notes } = cellText(cell as Cell, format);
    return html`<div>
      <dt>${heading}</dt>
      <dd><b>${figure}</b><small>${notes[0]}</small></dd>
    </div>`;
  };
  return html`<dl class="tiles">${shown.map(tile)}</dl>`;
}

/** What was tested, any warnings, and the headline figures. */
function header(title: string, metrics: Metrics, hasPictures: boolean): Markup {
  const { systems = [metrics] } = metrics;
  const [{ name, run, people, hands, pairs }] = systems;
  const sizes = `${counted(people, 'person', 'people')}, ${counted(hands, 'hand')}`;
  const own = [name, ...(run ? [run.protocol] : []), `${sizes}, ${counted(pairs.genuine + pairs.impostor, 'pair')}`];
  const facts = systems.length > 1 ? systems.map((system) => system.name) : own;
  const notices = warningsOf(systems);
  if (hasPictures) notices.push('This page holds pictures of vein patterns. Share it only as you would the dataset.');
  return html`<header>
      <h1>${title}</h1>
      <p>${facts.join(' · ')}</p>
    </header>
    ${notices.map((notice) => html`<p class="warning">${notice}</p>`)} ${systems.length === 1 && tiles(metrics)}`;
}

/** The page, and its plots by file name. `pictures` has each system's, if they were asked for. */
export function drawPage(
  analyses: readonly Analysis[],
  all: Metrics,
  title = 'Hand-vein recognition performance',
  pictures?: readonly Pictures[],
): { page: string; plots: Map<string, string> } {
  const systems = analyses.map(({ metrics }) => metrics);
  const figures = new Figures();
  const errors = systems.map((system, at) => errorsOf(system, pictures?.[at] ?? new Map(), prefixOf(systems, system)));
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
        ${header(title, all, pictures !== undefined)}
        <main>
          ${[
            verification(analyses, all, figures),
            conditions(systems, figures),
            identification(systems, figures),
            quality(systems, figures),
            section('Errors and labels', errors),
            section('Reproduction', reproduction(systems, all.seed)),
            section('Definitions', DEFINITIONS),
          ]}
        </main>
      </body>
    </html>`;
  return { page: `${page.text}\n`, plots: figures.files };
}
