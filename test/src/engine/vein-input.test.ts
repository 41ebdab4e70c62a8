import { describe, expect, it } from 'vitest';
import { renderCapture } from '../../../research/synthetic/capture.js';
import { veinInput } from '../../../src/engine/vein-input.js';
import { handAxes } from '../../../src/graph/hand-axes.js';
import { HAND_FRAME, onSensor } from '../../../src/image/map-grid.js';
import { templateOf } from '../../support/engine.js';

/** A square grid, a quarter turn clockwise. */
function turned(values, channels) {
  const side = Math.sqrt(values.length / channels);
  return values.map((_, i) => {
    const cell = Math.floor(i / channels);
    return values[((side - 1 - (cell % side)) * side + Math.floor(cell / side)) * channels + (i % channels)];
  });
}

const largestDifference = (a, b) => a.reduce((most, value, i) => Math.max(most, Math.abs(value - b[i])), 0);

describe.each(['fist', 'open'])('a synthetic %s hand', (style) => {
  const { image, toHand } = renderCapture(3, 0, style);
  const template = templateOf(image);

  it('has its axis from the wrist to the knuckles', () => {
    const { centre, angle } = handAxes(template);
    const [from, to] = [0, 40].map((reach) =>
      toHand(onSensor(template.placement, [centre[0] + reach * Math.cos(angle), centre[1] + reach * Math.sin(angle)])),
    );
    expect(Math.abs((to[0] - from[0]) / (to[1] - from[1]))).toBeLessThan(Math.tan(Math.PI / 8));
  });

  it('gives the network the same input when it is turned', () => {
    const { graph, veins, descriptors } = template;
    const turnedGraph = {
      ...graph,
      x: graph.y.map((y) => HAND_FRAME - 1 - y),
      y: graph.x,
      tangent: graph.tangent.map((angle) => angle + Math.PI / 2),
    };
    const before = veinInput(template, graph);
    const after = veinInput({ veins: turned(veins, 1), descriptors: turned(descriptors, 7) }, turnedGraph);
    expect(largestDifference(before.features, after.features)).toBeLessThan(0.01);
    expect(largestDifference(before.overview, after.overview)).toBeLessThan(0.01);
  });
});
