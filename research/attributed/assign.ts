import { InputError } from '../../src/util/errors.js';
import { matchNodes, type NodePair } from '../../src/match/assignment.js';

/**
 * The assignment with the highest product of scores (equations 10 to 14). `scores` has a row for each node of one
 * graph and a column for each of the other, then one more of each for the dummy. Nodes left out go to the dummy.
 */
export function assignNodes(scores: readonly (readonly number[])[]): NodePair[] {
  const width = scores[0]?.length ?? 0;
  if (
    width === 0 ||
    !scores.every((row) => row.length === width && row.every((score) => score >= 0 && score < Infinity))
  ) {
    throw new InputError('Scores must be rows of equal length, finite and not negative, with the dummies last.');
  }
  const logs = Float32Array.from(scores.flat(), (score) => Math.log(score + Number.MIN_VALUE));
  return matchNodes({ rows: scores.length - 1, columns: width - 1, logs });
}
