import { type Tensor, tf } from './tf.js';

export interface Weight {
  readonly shape: readonly number[];
  readonly values: Float32Array;
}

export type Weights = Record<string, Weight>;

/** How a weight starts: normally distributed. */
export interface Start {
  readonly mean?: number;
  readonly deviation?: number;
}

/** Layers ask for each weight where they use it, so that one description serves to create, check and run a network. */
export type Parameter = (name: string, shape: readonly number[], start?: Start) => Tensor;

export function within(parameter: Parameter, scope: string): Parameter {
  return (name, shape, start) => parameter(`${scope}.${name}`, shape, start);
}

/** A weight with zeros for further inputs. */
export function withRows({ shape, values }: Weight, rows: number): Weight {
  const longer = new Float32Array((rows * values.length) / shape[0]);
  longer.set(values);
  return { shape: shape.with(0, rows), values: longer };
}

export function toTensors(weights: Weights): Map<string, Tensor> {
  return new Map(Object.entries(weights).map(([name, { values, shape }]) => [name, tf.tensor(values, [...shape])]));
}

export function lookUp(tensors: ReadonlyMap<string, Tensor>): Parameter {
  return (name, shape) => {
    const tensor = tensors.get(name);
    if (tensor === undefined || !tf.util.arraysEqual(tensor.shape, [...shape])) {
      throw new Error(`it has no weight "${name}" of shape ${shape.join('×')}`);
    }
    return tensor;
  };
}
