// The part of the page that says how to get the same figures again, and what they mean.
import { counted, describeFound } from '../datasets/summary.js';
import { VERSION } from '../../src/util/package.js';
import { CONFIDENCE, MIN_PEOPLE, RESAMPLES } from '../evaluation/statistics/bootstrap.js';
import { RULE_OF_THREE } from '../evaluation/statistics/intervals.js';
import { countText, percent } from './format.js';
import type { Method, Run, SystemMetrics } from '../evaluation/metrics.js';
import { type Content, html, type Markup, table } from './html.js';

const METHOD_NAMES: Record<Method, string> = {
  full: 'the full matcher',
  embedding: 'the cosine of the embeddings',
  shortlist: "the search's second stage",
  'maximum-curvature': 'the maximum-curvature baseline',
};

function runRows(run: Run): Content[][] {
  const { version, model, method, protocol, seed, peopleSetAside, grouping, datasets, command } = run;
  const grouped = grouping
    ? `; ${counted(grouping.samples, 'sample')} in a reference, ${counted(grouping.frames, 'frame')} in a probe`
    : '';
  const calibration = model.recalibrated && html`, recalibrated as <code>${model.calibrationId}</code>`;
  const aside =
    peopleSetAside > 0 ? `, with ${counted(peopleSetAside, 'person', 'people')} set aside for training` : '';
  return [
    ...(method === 'maximum-curvature' ? [] : [['Model', html`${model.name} <code>${model.id}</code>${calibration}`]]),
    ['Scored by', `${METHOD_NAMES[method]} of veingraph ${version}`],
    ['Protocol', `${protocol}${aside}${grouped}`],
    ['Seed', seed],
    ...datasets.map((found) => {
      const leftOut =
        found.leftOut.length > 0 && `; ${countText(found.leftOut.length)} left out, listed in metrics.json`;
      return ['Data', html`<code>${found.source}</code> (${found.layout}): ${describeFound(found)}${leftOut}`];
    }),
    ['Command', html`<code>${command}</code>`],
  ];
}

export function reproduction(systems: readonly SystemMetrics[], seed: number): Markup {
  const tables = systems.map(({ name, run, scoreFile }) => {
    const scores = ['Scores', html`<code>${scoreFile.name}</code>, SHA-256 <code>${scoreFile.sha256}</code>`];
    return [systems.length > 1 && html`<h3>${name}</h3>`, table('text', [], [...(run ? runRows(run) : []), scores])];
  });
  return html`${tables}
    <p>Drawn by veingraph ${VERSION}, with the bootstrap seeded by ${seed}.</p>`;
}

export const DEFINITIONS = html`<dl>
  <dt>Pairs</dt>
  <dd>
    Terms follow ISO/IEC 19795-1. A genuine (mated) pair shows one hand twice. Every other pair is an impostor
    (non-mated) pair, a person's two hands too. A pair matches when its score is at or above the threshold.
  </dd>
  <dt>Refused captures</dt>
  <dd>
    FMR, FNMR, EER and AUC are over completed comparisons. The false accept rate (FAR) and the false reject rate (FRR)
    are over all pairs, and a pair with a refused capture is rejected. Failure to acquire is the share of probes that
    were refused, and failure to enrol the share of references.
  </dd>
  <dt>EER, AUC</dt>
  <dd>
    The EER is the mean of FMR and FNMR at the observed score where they are nearest. The AUC is the chance that a
    genuine pair outscores an impostor pair, a tie counting half.
  </dd>
  <dt>Intervals</dt>
  <dd>
    ${percent(CONFIDENCE)} percentile intervals from ${countText(RESAMPLES)} resamples of the people, given for
    ${MIN_PEOPLE} people or more. Where no error was seen in <i>n</i> trials, the bound is ${RULE_OF_THREE}/<i>n</i>,
    which takes the trials as independent and so is optimistic. The interval of a difference reaches at least that far
    on either side. A rate <i>r</i> is reported only with ${RULE_OF_THREE}/<i>r</i> trials or more.
  </dd>
  <dt>Axes</dt>
  <dd>Logarithmic and normal-deviate axes have no zero, so a rate of zero is drawn at a tick of its own.</dd>
</dl>`;
