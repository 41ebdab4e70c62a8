// The part of the page that names images: doubtful labels, the people who fail most, the worst pairs and the refused captures.
import { counted } from '../datasets/summary.js';
import { errorThresholdOf } from '../evaluation/failures/errors.js';
import { countText, NO_FIGURE, scoreText } from './format.js';
import type { SystemMetrics } from '../evaluation/metrics.js';
import type { SuspectLabel } from '../evaluation/failures/suspect-labels.js';
import type { NamedPair } from '../evaluation/failures/worst-pairs.js';
import { type Content, html, type Markup, table } from './html.js';

/** metrics.json has the rest. */
const MAX_LISTED = 20;

/** A data URL of the picture of one side of a pair, if pictures were asked for. */
export type Pictures = (image: NamedPair['probe']) => string | undefined;

const FINDINGS: Record<SuspectLabel['kind'], string> = {
  'swapped-hands': 'Left and right look swapped',
  'wrong-subject': 'Images seem filed under the wrong subject',
  'two-names': 'One hand seems to have two names',
};

/** The pairs whose pictures the page shows. */
export function picturedPairs({ suspectLabels, worstGenuine, worstImpostor }: SystemMetrics): NamedPair[] {
  return [...suspectLabels.slice(0, MAX_LISTED).map(({ example }) => example), ...worstGenuine, ...worstImpostor];
}

function pairCells({ probe, reference, score }: NamedPair, pictures: Pictures): Content[] {
  const sides = [probe, reference].map((image) => {
    const picture = pictures(image);
    const name = html`<div>${image.id}<br /><code>${image.key}</code></div>`;
    return html`<div class="capture">${picture && html`<img src="${picture}" alt="${image.key}" />`}${name}</div>`;
  });
  return [scoreText(score), ...sides];
}

const pairTable = (pairs: readonly NamedPair[], pictures: Pictures): Markup =>
  table(
    'text',
    ['Score', 'Probe', 'Reference'],
    pairs.map((pair) => pairCells(pair, pictures)),
  );

const rest = (count: number): Content =>
  count > MAX_LISTED && html`<p>And ${count - MAX_LISTED} more, in metrics.json.</p>`;

function suspects({ suspectLabels }: SystemMetrics, pictures: Pictures): Content {
  if (suspectLabels.length === 0) return html`<p>The scores contradict no label.</p>`;
  const findings = suspectLabels.slice(0, MAX_LISTED).map(({ kind, ids, keys, example }) => {
    const named = keys.slice(0, MAX_LISTED).map((key) => html`<li><code>${key}</code></li>`);
    return html`<div class="finding">
      <p><b>${FINDINGS[kind]}: ${ids[0]} and ${ids[1]}</b></p>
      <details>
        <summary>${counted(keys.length, 'image matches', 'images match')} the other id</summary>
        <ul>
          ${named}
        </ul>
        ${rest(keys.length)}
      </details>
      ${pairTable([example], pictures)}
    </div>`;
  });
  return [
    html`<p>The figures take every label as given. Check these, correct the labels and run again.</p>`,
    findings,
    rest(suspectLabels.length),
  ];
}

function failingPeople(system: SystemMetrics): Content {
  const rows = system.failingPeople.map((person) => [
    person.subject,
    `${countText(person.falseRejections)} of ${countText(person.genuinePairs)}`,
    countText(person.falseMatches),
    `${countText(person.refusedImages)} of ${countText(person.images)}`,
    person.medianQuality === null ? NO_FIGURE : scoreText(person.medianQuality),
  ]);
  const kind = system.atDefaultThreshold ? 'default' : 'equal-error';
  return [
    html`<p>
      At the ${kind} threshold, ${scoreText(errorThresholdOf(system))}. A false match counts for both people.
    </p>`,
    table('figures', ['Subject', 'False rejections', 'False matches', 'Refused images', 'Median quality'], rows),
  ];
}

export function errorsOf(system: SystemMetrics, pictures: Pictures, prefix: string): Markup {
  const {
    worstGenuine,
    worstImpostor,
    failureToAcquire: { refused },
  } = system;
  const refusals = refused.slice(0, MAX_LISTED).map(({ key, reason }) => [html`<code>${key}</code>`, reason]);
  const part = (title: string, content: Content): Markup =>
    html`<h3>${prefix}${title}</h3>
      ${content}`;
  return html`${[
    part('Labels that look wrong', suspects(system, pictures)),
    system.failingPeople.length > 0 && part('People who fail most', failingPeople(system)),
    worstGenuine.length > 0 && part('Lowest genuine pairs', pairTable(worstGenuine, pictures)),
    worstImpostor.length > 0 && part('Highest impostor pairs', pairTable(worstImpostor, pictures)),
    refused.length > 0 &&
      part('Refused captures', [table('text', ['Image', 'Reason'], refusals), rest(refused.length)]),
  ]}`;
}
