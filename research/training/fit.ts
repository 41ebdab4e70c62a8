/** The training loop. Threads make the batches while this one takes the steps. */
import { mean } from 'simple-statistics';
import type { Tensor } from '../../src/network/tf.js';
import type { Parameter, Weights } from '../../src/network/weights.js';
import type { Progress } from '../../src/util/progress.js';
import { descend, mapWeights, type Schedule, startTraining, type TrainingState } from './optimiser.js';
import type { WorkerSetting } from './worker.js';
import { type Run, withWorkers, workerCount } from './workers.js';
import type { Workspace } from './workspace.js';

export interface HeldOutFigures {
  /** The checkpoint where it is least is kept. */
  readonly loss: number;
  /** More for the line that each checkpoint prints. */
  readonly details: string;
}

interface Checkpoint extends TrainingState {
  best?: { readonly step: number; readonly loss: number; readonly weights: Weights };
}

export interface Fitting<Batch> {
  readonly training: Schedule & { readonly checkpointEvery: number };
  /** The share of the starting weights that is averaged into the result. */
  readonly retained?: number;
  readonly setting: Partial<WorkerSetting>;
  /** It must depend on the step alone, so that a resumed run sees the same ones. */
  batch(run: Run, step: number): Promise<Batch>;
  loss(parameter: Parameter, batch: Batch): Tensor;
  validate(weights: Weights): HeldOutFigures;
  readonly workspace: Workspace;
  readonly progress?: Progress;
  readonly log?: (line: string) => void;
}

const described = ({ loss, details }: HeldOutFigures): string => `held out: ${details}; loss ${loss.toFixed(3)}`;

/** Runs from `start`, or from the workspace's checkpoint, to the last step. Returns the best checkpoint's weights. */
export async function fit<Batch>(start: Weights, fitting: Fitting<Batch>): Promise<Weights> {
  const { training, retained = 0, workspace, progress, log } = fitting;
  const threads = workerCount(1);
  const state: Checkpoint = (await workspace.load<Checkpoint>('checkpoint')) ?? startTraining(start);
  log?.(state.step > 0 ? `Resuming at step ${state.step}` : `At the start, ${described(fitting.validate(start))}`);
  await withWorkers(fitting.setting, threads, async (run) => {
    const ahead: Promise<Batch>[] = [];
    const losses: number[] = [];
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
      const figures = fitting.validate(state.weights);
      if (figures.loss <= (state.best?.loss ?? Infinity))
        state.best = { step: state.step, loss: figures.loss, weights: mapWeights(state.weights, (old) => old.slice()) };
      await workspace.save('checkpoint', state);
      log?.(`Step ${state.step}: loss ${mean(losses.splice(0)).toFixed(3)}; ${described(figures)}`);
    }
  });
  const { step, weights } = state.best ?? state;
  log?.(`Keeping the weights of step ${step}`);
  for (const [name, { values }] of Object.entries(weights))
    values.forEach((value, i) => (values[i] += retained * (start[name].values[i] - value)));
  return weights;
}
