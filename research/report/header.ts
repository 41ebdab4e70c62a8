// The top of the page: what was tested, any warnings, and the headline figures.
import { counted } from '../datasets/summary.js';
import type { Metrics } from '../evaluation/metrics.js';
import { warningsOf } from '../evaluation/figures/warnings.js';
import { html, type Markup } from './html.js';
import { type Cell, cellText, mainTables } from './main-table.js';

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

export function header(title: string, metrics: Metrics, hasPictures: boolean): Markup {
  const { systems = [metrics] } = metrics;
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
    ${notices.map((notice) => html`<p class="warning">${notice}</p>`)} ${systems.length === 1 && tiles(metrics)}`;
}
