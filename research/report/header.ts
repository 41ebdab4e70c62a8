// The top of the page: what was tested, any warnings, and the headline figures.
import { counted } from '../datasets/summary.js';
import { CONFIDENCE } from '../evaluation/bootstrap.js';
import { area, percent, rangeText } from '../evaluation/format.js';
import type { SystemMetrics } from '../evaluation/metrics.js';
import { warningsOf } from '../evaluation/warnings.js';
import { html, type Markup } from './html.js';

function tiles({ eer, auc, intervals, fnmrAtFmr, identification }: SystemMetrics): Markup {
  const tile = (
    name: string,
    value: number,
    interval: readonly number[] | null,
    format: (value: number) => string = percent,
  ): Markup =>
    html`<div>
      <dt>${name}</dt>
      <dd>
        <b>${format(value)}</b><small>${interval && `${percent(CONFIDENCE)} CI ${rangeText(interval, format)}`}</small>
      </dd>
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

export function header(title: string, systems: readonly SystemMetrics[], hasPictures: boolean): Markup {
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
