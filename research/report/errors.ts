// The part of the page that names images: doubtful labels, the people who fail most, the worst pairs and the refused captures.
import { counted } from '../datasets/summary.js';
import { errorThresholdOf } from '../evaluation/failures/errors.js';
import { countText, NO_FIGURE, scoreText } from './format.js';
import type { SystemMetrics } from '../evaluation/metrics.js';
import type { SuspectLabel } from '../evaluation/failures/suspect-labels.js';
import type { NamedPair } from '../evaluation/failures/worst-pairs.js';
import { type Content, html, type Markup, table, tag } from './html.js';

/** metrics.json has the rest. */
const MAX_LISTED = 20;

type Failure = NamedPair | SystemMetrics['failureToAcquire']['refused'][number];

/** Each failure's file in the report's folder, its content, and a smaller copy for the page. */
export type Pictures = Map<Failure, { readonly file: string; readonly png: Buffer; readonly jpeg: Buffer }>;

const HOW_TO_READ =
  "A pair's picture has the probe's crop and vein map, the reference's, and the two maps as veingraph aligns them: the " +
  "probe's in orange, the reference's in blue, and white where they agree. A refused image is shown as far as it got.";

const FINDINGS: Record<SuspectLabel['kind'], string> = {
  'swapped-hands': 'Left and right look swapped',
  'wrong-subject': 'Images seem filed under the wrong subject',
  'two-names': 'One hand seems to have two names',
};

/** Those that the page lists, by kind. */
export function listedFailures(system: SystemMetrics): Record<string, readonly Failure[]> {
  return {
    label: system.suspectLabels.slice(0, MAX_LISTED).map(({ example }) => example),
    genuine: system.worstGenuine,
    impostor: system.worstImpostor,
    refused: system.failureToAcquire.refused.slice(0, MAX_LISTED),
  };
}

function pictureOf(failure: Failure, pictures: Pictures): Content {
  const picture = pictures.get(failure);
  if (!picture) return null;
  const source = `data:image/jpeg;base64,${picture.jpeg.toString('base64')}`;
  return html`<img class="failure" src="${source}" alt="" /><small>${picture.file}</small>`;
}

function pairCells(pair: NamedPair, pictures: Pictures): Content[] {
  const sides = [pair.probe, pair.reference].map(({ id, key }) => html`<div>${id}<br /><code>${key}</code></div>`);
  return [scoreText(pair.score), [html`<div class="pair">${sides}</div>`, pictureOf(pair, pictures)]];
}

const pairTable = (pairs: readonly NamedPair[], pictures: Pictures): Markup =>
  table(
    'text',
    ['Score', html`<div class="pair"><span>Probe</span><span>Reference</span></div>`],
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
        ${tag('ul', named)}${rest(keys.length)}
      </details>
      ${pairTable([example], pictures)}
    </div>`;
  });
  const advice = 'The figures take every label as given. Check these, correct the labels and run again.';
  return [tag('p', advice), findings, rest(suspectLabels.length)];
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
    tag('p', `At the ${kind} threshold, ${scoreText(errorThresholdOf(system))}. A false match counts for both people.`),
    table('figures', ['Subject', 'False rejections', 'False matches', 'Refused images', 'Median quality'], rows),
  ];
}

export function errorsOf(system: SystemMetrics, pictures: Pictures, prefix: string): Content {
  const { worstGenuine, worstImpostor } = system;
  const { refused } = system.failureToAcquire;
  const refusals = refused
    .slice(0, MAX_LISTED)
    .map((one) => [html`<code>${one.key}</code>`, [one.reason, pictureOf(one, pictures)]]);
  const part = (title: string, content: Content): Content => [tag('h3', prefix, title), content];
  return [
    pictures.size > 0 && html`<p>${HOW_TO_READ}</p>`,
    part('Labels that look wrong', suspects(system, pictures)),
    system.failingPeople.length > 0 && part('People who fail most', failingPeople(system)),
    worstGenuine.length > 0 && part('Lowest genuine pairs', pairTable(worstGenuine, pictures)),
    worstImpostor.length > 0 && part('Highest impostor pairs', pairTable(worstImpostor, pictures)),
    refused.length > 0 &&
      part('Refused captures', [table('text', ['Image', 'Reason'], refusals), rest(refused.length)]),
  ];
}
