/** The training loop. Threads make the batches while this one takes the steps. */
import { encodeGraphs } from '../../src/network/encoder.js';
import type { Parameter } from '../../src/network/weights.js';
import type { BatchPlan, Material, TrainingBatch } from './batches.js';
import { objective } from './objective.js';
import { descend, type TrainingState } from './optimiser.js';
import { withWorkers, workerCount } from './workers.js';

/** Runs from the state's step to the last, in place, and calls `afterStep` with the loss of each. */
export function fit(
  state: TrainingState,
  material: Material,
  plan: BatchPlan,
  afterStep: (loss: number) => Promise<void>,
): Promise<void> {
  const { steps } = plan.training;
  const threads = workerCount(1);
  return withWorkers({ material }, threads, async (run) => {
    const ahead: Promise<TrainingBatch>[] = [];
    while (state.step < steps) {
      while (ahead.length <= 2 * threads && state.step + ahead.length < steps) {
        ahead.push(run('batch', plan, state.step + ahead.length));
        // Each is awaited in its turn; those left when an earlier step fails must not crash the program.
        ahead[ahead.length - 1].catch(() => undefined);
      }
      const [batch] = await Promise.all(ahead.splice(0, 1));
      // Lets the pool hand its threads their next batch before this thread is busy.
      await new Promise(setImmediate);
      const loss = (parameter: Parameter): ReturnType<typeof objective> =>
        objective(parameter, plan, batch, encodeGraphs(parameter, plan.network, batch.graphs));
      await afterStep(descend(state, plan.training, loss));
    }
  });
}
