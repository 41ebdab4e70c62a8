/** Node matching between graphs of different size, on the CMU House landmarks, through `veingraph/graph`. */
import { readFile } from 'node:fs/promises';
import Papa from 'papaparse';
import { sumSimple } from 'simple-statistics';
import { type AttributedGraph, GraphModel, type GraphPair, type NetworkSpec, type NodePair } from '../../app/graph.js';
import type { Point } from '../../src/image/plane.js';
import { matchNodes } from '../../src/match/assignment.js';
import { Random } from '../../research/random.js';
import { nodeF1 } from '../../research/training/validate.js';
import { sharedPath } from '../baseline.js';
import { hungarian } from './rivals.js';
import { printTable, spread } from '../table.js';

/** The house turns steadily, so the later frames, which are the test's, show it as training never does. */
const TRAINING_FRAMES = 55;
const MOST_DROPPED = 10;
const TEST_PAIRS = 100;
const PAIRS_A_STEP = 16;

/** Coordinates are in units of this many pixels. */
const UNIT = 100;

/** A node is described by how near the other nodes lie to these offsets from it: a soft shape context. */
const OFFSETS = [0.2, 0.45, 0.9, 1.6, 2.6].flatMap((radius) =>
  [...Array(8).keys()].map((k): Point => [radius * Math.cos((k * Math.PI) / 4), radius * Math.sin((k * Math.PI) / 4)]),
);
const BIN_WIDTH = 0.5;

/** Deviations of the linear maps of a training pair, and of each landmark, so that places cannot be learnt by heart. */
const SHARED_WARP = 0.12;
const OWN_WARP = 0.05;
const JITTER = 0.03;

const SPEC: NetworkSpec = {
  stem: 64,
  width: 48,
  reach: 1,
  splines: [3, 3],
  layers: [{ type: 'attention', heads: 2 }],
  aggregator: 8,
  embedding: 8,
  pair: { width: 48, modules: 3, heads: 2, cross: true },
};

async function readFrames(): Promise<Point[][]> {
  const text = await readFile(sharedPath('data/graphs/cmu-house.csv'), 'utf8');
  const { data } = Papa.parse<Record<string, number>>(text.trim(), { header: true, dynamicTyping: true });
  const frames: Point[][] = [];
  for (const { frame, landmark, x, y } of data) (frames[frame - 1] ??= [])[landmark] = [x / UNIT, y / UNIT];
  return frames;
}

function graphOf(points: readonly Point[]): AttributedGraph {
  const [centreX, centreY] = [0, 1].map((axis) => sumSimple(points.map((point) => point[axis])) / points.length);
  const context = ([x, y]: Point): number[] =>
    OFFSETS.map(([dx, dy]) => {
      const nearness = ([u, v]: Point): number =>
        Math.exp(-((u - x - dx) ** 2 + (v - y - dy) ** 2) / (BIN_WIDTH ** 2 * (dx * dx + dy * dy)));
      return Math.sqrt(points.reduce((sum, other) => sum + nearness(other), 0));
    });
  const features = points.map((point) => [point[0] - centreX, point[1] - centreY, ...context(point)]);
  return { features, positions: points, edges: [] };
}

/** Two frames, each in an order of its own and without `dropped` landmarks of its own. */
function pairOf(
  frames: readonly Point[][],
  dropped: readonly number[],
  random: Random,
  move: (point: Point, side: number) => Point = (point) => point,
): GraphPair & { pairs: NodePair[] } {
  const chosen = random.shuffled(frames).slice(0, 2);
  const kept = chosen.map((frame, side) => random.shuffled([...frame.keys()]).slice(dropped[side]));
  const [a, b] = kept.map((landmarks, side) =>
    graphOf(landmarks.map((landmark) => move(chosen[side][landmark], side))),
  );
  const pairs = kept[0].map((landmark, node): NodePair => [node, kept[1].indexOf(landmark)]);
  return { a, b, pairs: pairs.filter(([, other]) => other >= 0) };
}

function trainingPair(frames: readonly Point[][], random: Random): GraphPair {
  const shared = Array.from({ length: 4 }, () => random.normal(SHARED_WARP));
  const warps = [0, 1].map(() => shared.map((term) => term + random.normal(OWN_WARP)));
  const move = ([x, y]: Point, side: number): Point => {
    const [a, b, c, d] = warps[side];
    return [x + a * x + b * y + random.normal(JITTER), y + c * x + d * y + random.normal(JITTER)];
  };
  return pairOf(frames, [random.below(MOST_DROPPED + 1), random.below(MOST_DROPPED + 1)], random, move);
}

export async function houseExperiment(seeds: readonly number[], steps = 300): Promise<void> {
  const frames = await readFrames();
  const training = frames.slice(0, TRAINING_FRAMES);
  const test = frames.slice(TRAINING_FRAMES);
  const models: GraphModel[] = [];
  for (const seed of seeds) {
    const random = new Random('house', seed);
    const model = await GraphModel.create(SPEC, graphOf(frames[0]).features[0].length, { seed });
    model.train({ steps, batch: () => Array.from({ length: PAIRS_A_STEP }, () => trainingPair(training, random)) });
    models.push(model);
  }
  const rows = Array.from({ length: MOST_DROPPED + 1 }, (_, dropped) => {
    const pairs = [...Array(TEST_PAIRS).keys()].map((k) =>
      pairOf(test, [dropped, dropped], new Random('test', dropped, k)),
    );
    const runs = models.map((model) => pairs.map(({ a, b }) => model.nodeScores(a, b)));
    const f1 = (assign: typeof matchNodes): string =>
      spread(runs, (scores) => nodeF1(pairs.map((pair, k) => ({ truth: pair.pairs, found: assign(scores[k]) }))), 3);
    return { 'dropped from each side': dropped, 'F1, ILP': f1(matchNodes), 'F1, Hungarian': f1(hungarian) };
  });
  for (const model of models) model.dispose();
  printTable(rows);
}
