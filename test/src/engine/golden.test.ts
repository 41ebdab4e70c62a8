// A change to extraction needs a new EXTRACTOR_VERSION, and any change to a raw score a new SCORING_VERSION and new
// calibrations. The golden files are named after those versions, so raising one is the way to new golden values.
import { expect, it } from 'vitest';
import { renderCapture } from '../../../research/synthetic/capture.js';
import { HAND_STYLES } from '../../../research/synthetic/styles.js';
import { EXTRACTOR_VERSION } from '../../../src/graph/pattern.js';
import { SCORING_VERSION } from '../../../src/match/raw-score.js';
import { matcher, templateOf } from '../../support/engine.js';
import { sum } from '../../support/network.js';

const captures = (style) => [[4, 0], [4, 1], [6, 0]].map(([hand, k]) => templateOf(renderCapture(hand, k, style).image)); // prettier-ignore
const templates = HAND_STYLES.map(captures);
const rounded = (value) => Number(value.toPrecision(3));
const golden = (name, value) =>
  expect(`${JSON.stringify(value, null, 1)}\n`).toMatchFileSnapshot(`golden/${name}.snap`);

it('extracts what this version of the extractor always has', () =>
  golden(
    `extractor-${EXTRACTOR_VERSION}`,
    templates.map(([{ placement, quality, veins, graph }]) => ({
      placement: Object.values(placement).map(rounded).join(),
      quality,
      energy: rounded(sum([...veins].map((value) => value * value))),
      nodes: [...graph.x.slice(0, 8)].map((x, node) => `${Math.round(x)}/${Math.round(graph.y[node])}`).join(),
      edges: graph.edges.length / 2,
    })),
  ));

it('scores as this version of the scoring code always has', () =>
  golden(
    `scoring-${SCORING_VERSION}-${templates[0][0].modelId}`,
    templates.map(([a, ...others]) =>
      [...others, matcher.fuse([a, others[0]])]
        .map((b) => rounded(matcher.compare(others[0], b === others[0] ? a : b).evidence))
        .join(),
    ),
  ));
