/** The training loop. Threads make the batches while this one takes the steps. */
import type { Tensor } from '../../src/network/tf.js';
import type { Parameter } from '../../src/network/weights.js';
import type { Progress } from '../../src/util/progress.js';
import { descend, type Schedule, type TrainingState } from './optimiser.js';
import type { WorkerSetting } from './worker.js';
import { type Run, withWorkers, workerCount } from './workers.js';
import type { Workspace } from './workspace.js';

export interface Fitting<Batch> {
  readonly training: Schedule & { readonly checkpointEvery: number };
  readonly setting: Partial<WorkerSetting>;
  /** It must depend on the step alone, so that a resumed run sees the same ones. */
  batch(run: Run, step: number): Promise<Batch>;
  loss(parameter: Parameter, batch: Batch): Tensor;
  /** More for the line that each checkpoint prints. */
  figures?(): string;
  readonly workspace: Workspace;
  readonly progress?: Progress;
  readonly log?: (line: string) => void;
}

/** Runs from the state's step to the last, in place. */
export function fit<Batch>(state: TrainingState, fitting: Fitting<Batch>): Promise<void> {
  const { training, workspace, progress, log } = fitting;
  const threads = workerCount(1);
  if (state.step > 0) log?.(`Resuming at step ${state.step}`);
  return withWorkers(fitting.setting, threads, async (run) => {
    const [ahead, losses]: [Promise<Batch>[], number[]] = [[], []];
    while (state.step < training.steps) {
      while (ahead.length <= 2 * threads && state.step + ahead.length < training.steps) {
        ahead.push(fitting.batch(run, state.step + ahead.length));
        // Each is awaited in its turn; those left when an earlier step fails must not crash the program.
        ahead[ahead.length - 1].catch(() => undefined);
      }
      const [batch] = await Promise.all(ahead.splice(0, 1));
      // Lets the pool hand its threads their next batch before this thread is busy.
      await new Promise(setImmediate);
      losses.push(descend(state, training, (parameter) => fitting.loss(parameter, batch as Batch)));
      progress?.('Training', state.step, training.steps);
      if (state.step % training.checkpointEvery !== 0 && state.step < training.steps) continue;
      await workspace.save('checkpoint', state);
      const meanLoss = losses.reduce((sum, value) => sum + value) / losses.splice(0).length;
      log?.(`Step ${state.step}: loss ${meanLoss.toFixed(3)}${fitting.figures?.() ?? ''}`);
    }
  });
}
