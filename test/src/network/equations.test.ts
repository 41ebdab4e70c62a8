// Each layer against its equation in plain loops. The first graph of each batch is padded, which must not show.
import { beforeAll, describe, expect, it } from 'vitest';
import {
  channelAttention,
  crossAttention,
  crossSimilarity,
  poolNodes,
  selfAttention,
} from '../../../src/network/attention.js';
import { batchGraphs, SPLINE_SCALE } from '../../../src/network/batch.js';
import { makeMasks } from '../../../src/network/masks.js';
import { updateNodes } from '../../../src/network/cross-matcher.js';
import { positionalEncoding } from '../../../src/network/positional.js';
import { sinkhorn } from '../../../src/network/sinkhorn.js';
import { aggregate } from '../../../src/network/encoder.js';
import { tf, useWasm } from '../../../src/network/tf.js';
import { lookUp, toTensors } from '../../../src/network/weights.js';
import { createWeights } from '../../../research/training/initial-weights.js';
import { Random } from '../../../research/random.js';
import {
  dot,
  featureRows,
  largestGap,
  randomGraph,
  reversed,
  rowsOf,
  SMALL_SPEC as spec,
  softmax,
  sum,
  through,
  upTo,
} from '../../support/network.js';

beforeAll(useWasm);

const [graph, other] = [randomGraph(5, 1), randomGraph(4, 2)];
const [h, hOther] = [featureRows(graph), featureRows(other)];
const add = (a, b) => a.map((value, k) => value + b[k]);
const scale = (a, factor) => a.map((value) => value * factor);
const mix = (weights, rows) => rows.map((row, k) => scale(row, weights[k])).reduce(add);

function padded(first) {
  const batch = batchGraphs([first, randomGraph(7, 3)], spec);
  return {
    batch,
    nodes: tf.tensor(batch.features, [2, 7, spec.width]),
    masks: makeMasks(batch.sizes, 7, batch.neighbours),
  };
}

/** The layer's result for the first graph, and the random weights that it ran with. */
function run(layer) {
  const weights = createWeights(new Random(1), (create) =>
    layer((name, shape) => create(name, shape, { deviation: 0.5 })),
  );
  const result = layer(lookUp(toTensors(weights))).arraySync()[0];
  return { result, w: (name) => rowsOf(weights[name]) };
}

const neighboursOf = (i) =>
  upTo(5).filter(
    (j) =>
      j !== i && (Math.abs(i - j) === 1 || Math.hypot(graph.x[i] - graph.x[j], graph.y[i] - graph.y[j]) <= spec.reach),
  );

function alphaByLoops(w) {
  const columns = h[0].map((_, k) => h.map((row) => row[k]));
  const [average, maximum] = [
    columns.map((column) => sum(column) / column.length),
    columns.map((column) => Math.max(...column)),
  ];
  return add(add(through(average, w('channels')), through(maximum, w('channels'))), w('channels.bias')[0]).map(
    Math.tanh,
  );
}

const crossByLoops = (similarity) =>
  h.map((own, i) => [
    ...own,
    ...mix(
      softmax(similarity[i]),
      hOther.map((theirs) => add(own, scale(theirs, -1))),
    ),
  ]);

const selfByLoops = (rows, w) =>
  rows.map((own, i) =>
    [0, 1].flatMap((head) => {
      const projected = neighboursOf(i).map((j) => through(rows[j], w(`head${head}`)));
      return mix(
        softmax(projected.map((theirs) => dot(through(own, w(`head${head}`)), theirs) / Math.sqrt(3))),
        projected,
      );
    }),
  );

describe('the layers of the GCAN', () => {
  it('encodes positions by equations 1 and 2', () => {
    const { batch, nodes } = padded(graph);
    const { result, w } = run((parameter) => positionalEncoding(parameter, nodes, batch));
    const basis = (u, knot, knots) =>
      Math.max(0, 1 - Math.abs(Math.min(1, Math.abs(u) / spec.reach) * (knots - 1) - knot));
    const g = (i, j) => {
      const [dx, dy, cos, sin] = [
        graph.x[j] - graph.x[i],
        graph.y[j] - graph.y[i],
        Math.cos(graph.tangent[i]),
        Math.sin(graph.tangent[i]),
      ];
      const bases = upTo(2).flatMap((p) =>
        upTo(3).map((q) => basis(dx * cos + dy * sin, p, 2) * basis(dy * cos - dx * sin, q, 3)),
      );
      return scale(mix(bases, w('splines')), SPLINE_SCALE);
    };
    const expected = h.map((own, i) =>
      neighboursOf(i)
        .map((j) => h[j].map((value, k) => value * g(i, j)[k]))
        .reduce(add, own),
    );
    expect(largestGap(result.slice(0, 5), expected)).toBeLessThan(1e-5);
  });

  it('attends to channels by equation 4', () => {
    const { nodes, masks } = padded(graph);
    const { result, w } = run((parameter) => channelAttention(parameter, poolNodes(nodes, masks), 6));
    expect(largestGap(result, alphaByLoops(w))).toBeLessThan(1e-5);
  });

  it('attends across graphs by equations 3 and 5', () => {
    const [a, b] = [padded(graph), padded(other)];
    const [alphaA, alphaB] = featureRows(randomGraph(2, 9));
    const similarity = crossSimilarity(a.nodes, tf.tensor(alphaA), b.nodes, tf.tensor(alphaB));
    const weighted = (row, alpha) => row.map((value, k) => value * alpha[k]);
    const expected = crossByLoops(
      h.map((own) => hOther.map((theirs) => dot(weighted(own, alphaA), weighted(theirs, alphaB)) / Math.sqrt(6))),
    );
    expect(
      largestGap(crossAttention(a.nodes, b.nodes, similarity, b.masks.padding).arraySync()[0].slice(0, 5), expected),
    ).toBeLessThan(1e-5);
  });

  it('attends to neighbours by equations 6 and 7', () => {
    const { nodes, masks } = padded(graph);
    const { result, w } = run((parameter) => selfAttention(parameter, nodes, masks.strangers, 2));
    expect(largestGap(result.slice(0, 5), selfByLoops(h, w))).toBeLessThan(1e-5);
  });

  it('joins them into a module by equation 8', () => {
    const [a, b] = [padded(graph), padded(other)];
    const wide = { ...spec, pair: { ...spec.pair, width: 6 } };
    const { result, w } = run(
      (parameter) => updateNodes(parameter, wide, a, b, tf.matMul(a.nodes, b.nodes, false, true)).nodes,
    );
    const crossed = crossByLoops(h.map((own) => hOther.map((theirs) => dot(own, theirs)))).map((row, i) =>
      add(h[i], through(row, w('merge'))),
    );
    const expected = selfByLoops(crossed, w)
      .map((row, i) => add(row, crossed[i]))
      .map((row) => scale(row, Math.sqrt(6 / dot(row, row))));
    expect(largestGap(result.slice(0, 5), expected)).toBeLessThan(1e-4);
  });

  it('aggregates by equation 9', () => {
    const { nodes, masks } = padded(graph);
    const { result, w } = run((parameter) => aggregate(parameter, spec, nodes, masks).embeddings);
    const alpha = alphaByLoops(w);
    const gated = h.map((row) =>
      add(
        through(
          row.map((value, k) => value * alpha[k]),
          w('gate'),
        ),
        w('gate.bias')[0],
      ).map((value) => Math.max(0, value)),
    );
    const raw = add(scale(gated.map((row) => through(row, w('output'))).reduce(add), 1 / 5), w('output.bias')[0]);
    expect(largestGap(result, scale(raw, 1 / Math.hypot(...raw)))).toBeLessThan(1e-5);
  });

  it('takes the signed roots of the residuals where the network is rooted, and only there', () => {
    const { nodes, masks } = padded(graph);
    const [plain, roots] = [undefined, true].map((rooted) => {
      const pooling = { ...spec, aggregator: { hidden: 9, mean: 4, centres: 3, rooted } };
      return run((parameter) => aggregate(parameter, pooling, nodes, masks).pools).result.flat();
    });
    const expected = plain.slice(0, -4).map((value) => Math.sign(value) * Math.sqrt(Math.abs(value)));
    expect(largestGap(roots, [...scale(expected, 1 / Math.hypot(...expected)), ...plain.slice(-4)])).toBeLessThan(1e-4);
    expect(largestGap(roots, plain)).toBeGreaterThan(0.01);
  });

  it.each([false, true])('pools residuals whatever the order of the nodes and the padding, rooted: %s', (rooted) => {
    const pooling = { ...spec, aggregator: { hidden: 9, mean: 4, centres: 3, rooted } };
    const embed = (of) => {
      const { nodes, masks } = padded(of);
      return run((parameter) => aggregate(parameter, pooling, nodes, masks).embeddings).result.flat();
    };
    expect(largestGap(embed(graph), embed(reversed(graph)))).toBeLessThan(1e-5);
    expect(largestGap(embed(graph), embed(randomGraph(5, 99)))).toBeGreaterThan(0.05);
    expect(Math.hypot(...embed(graph))).toBeCloseTo(1, 4);
  });

  it('normalises rows and columns, with a dummy for each', () => {
    let table = [...h.map((row) => [...row.map(Math.exp), 1]), Array(7).fill(1)];
    const normaliseRows = (rows) => rows.map((row, k) => (k < rows.length - 1 ? scale(row, 1 / sum(row)) : row));
    const transpose = (rows) => rows[0].map((_, k) => rows.map((row) => row[k]));
    for (let round = 0; round < 30; round++) table = transpose(normaliseRows(transpose(normaliseRows(table))));
    const soft = sinkhorn(tf.tensor([h]), 30);
    expect(
      largestGap(
        soft.pairs.arraySync(),
        table.slice(0, 5).map((row) => row.slice(0, 6)),
      ),
    ).toBeLessThan(1e-5);
    expect(
      largestGap(
        soft.rowDummies.arraySync(),
        table.slice(0, 5).map((row) => row[6]),
      ),
    ).toBeLessThan(1e-5);
    expect(largestGap(soft.columnDummies.arraySync(), table[5].slice(0, 6))).toBeLessThan(1e-5);
    expect(sum(table[0])).toBeCloseTo(1, 4);
  });
});
