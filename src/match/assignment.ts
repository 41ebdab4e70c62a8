/**
 * The node matcher's integer linear programme (equations 10 to 14).
 *
 * Every node goes to one node of the other graph or to the dummy. The constraint matrix is totally unimodular, so
 * shortest augmenting paths on the costs less the dummy costs reach the optimum that branch and bound would.
 */

/** Scores of node pairs, row after row: `rows + 1` by `columns + 1`, with the dummies last. */
export interface NodeScores {
  readonly rows: number;
  readonly columns: number;
  /** Logarithms of the scores. */
  readonly logs: Float32Array;
}

export type NodePair = readonly [row: number, column: number];

/** For each row of a cost matrix with no more rows than columns, its column in the cheapest complete assignment. */
export function cheapestAssignment(costs: Float64Array, rows: number, columns: number): Int32Array {
  const [rowPrice, columnPrice, distance] = [rows, columns, columns].map((size) => new Float64Array(size));
  const [rowOf, cameFrom, columnOf] = [columns, columns, rows].map((size) => new Int32Array(size).fill(-1));
  const settled = new Uint8Array(columns);
  for (let start = 0; start < rows; start++) {
    distance.fill(Infinity);
    settled.fill(0);
    let row = start;
    let reached = 0;
    let nearest = -1;
    while (row >= 0) {
      const base = reached - rowPrice[row];
      reached = Infinity;
      for (let column = 0; column < columns; column++) {
        if (settled[column]) continue;
        const through = base + costs[row * columns + column] - columnPrice[column];
        if (through < distance[column]) {
          distance[column] = through;
          cameFrom[column] = row;
        }
        // Among equals a free column ends the search soonest.
        if (distance[column] < reached || (distance[column] === reached && rowOf[column] < 0)) {
          reached = distance[column];
          nearest = column;
        }
      }
      if (reached === Infinity) throw new RangeError('Assignment costs must be finite.');
      settled[nearest] = 1;
      row = rowOf[nearest];
    }
    rowPrice[start] += reached;
    for (let column = 0; column < columns; column++) {
      if (!settled[column] || column === nearest) continue;
      rowPrice[rowOf[column]] += reached - distance[column];
      columnPrice[column] -= reached - distance[column];
    }
    for (let column = nearest; column >= 0;) {
      rowOf[column] = cameFrom[column];
      const freed = columnOf[rowOf[column]];
      columnOf[rowOf[column]] = column;
      column = freed;
    }
  }
  return columnOf;
}

/** What pairing two nodes gains over sending both to the dummy. */
function gainOf({ rows, columns, logs }: NodeScores, row: number, column: number): number {
  const stride = columns + 1;
  return logs[row * stride + column] - logs[row * stride + columns] - logs[rows * stride + column];
}

/** The assignment with the highest product of scores. Nodes left out go to the dummy. */
export function matchNodes(scores: NodeScores): NodePair[] {
  const { rows } = scores;
  const columns = Math.max(rows, scores.columns);
  const costs = new Float64Array(rows * columns);
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < scores.columns; column++) {
      costs[row * columns + column] = Math.min(0, -gainOf(scores, row, column));
    }
  }
  return Array.from(cheapestAssignment(costs, rows, columns), (column, row): NodePair => [row, column]).filter(
    ([row, column]) => costs[row * columns + column] < 0,
  );
}
