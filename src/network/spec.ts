/** The shape of a network, as recipes and model files state it. */
import { z } from 'zod';

export const KERNEL_NAMES = [
  'linear',
  'polynomial',
  'sigmoid',
  'tanh',
  'gaussian',
  'laplacian',
  'power',
  'inverse-multiquadric',
  'log',
  'cauchy',
  'histogram-intersection',
] as const;

export type KernelName = (typeof KERNEL_NAMES)[number];

/** Bounds keep a mistyped recipe or a damaged model from asking for all memory. */
const size = z.int().min(1).max(2048);
const few = z.int().min(1).max(8);

const attentionLayer = z.strictObject({ type: z.literal('attention'), heads: few });

const kernelLayer = z.strictObject({
  type: z.literal('kernel'),
  kernel: z.enum(KERNEL_NAMES),
  /** The dimension of the space that the kernel compares in. */
  signal: size,
  /** Support vectors a filter. */
  supports: few,
  hops: few,
});

const centredAggregator = z.strictObject({
  /** The width of the hidden layer whose mean is taken, and the width that it is cut to. */
  hidden: size,
  mean: size,
  centres: size.max(64),
  /** Whether the embedding takes the pooled residuals' signed roots. */
  rooted: z.boolean().optional(),
});

export const networkSpec = z
  .strictObject({
    /** The hidden width of the network that makes node features, and the width of those. */
    stem: size,
    width: size,
    /** Nodes this near are neighbours, as well as those that an edge joins. Offsets are measured against it. */
    reach: z.number().positive(),
    /** B-spline knots along and across, or null for no positional encoding. */
    splines: z.tuple([few.min(2), few.min(2)]).nullable(),
    layers: z.array(z.discriminatedUnion('type', [attentionLayer, kernelLayer])).max(8),
    /** The width of a hidden layer whose mean is taken, or an aggregator that pools about centres too. */
    aggregator: z.union([size, centredAggregator]),
    embedding: size.max(1024),
    pair: z.strictObject({
      width: size,
      modules: few,
      /** Heads of self-attention in each module; 0 leaves it out. */
      heads: z.int().min(0).max(8),
      cross: z.boolean(),
    }),
  })
  .refine(
    ({ width, layers, pair }) =>
      pair.width % (pair.heads || 1) === 0 && layers.every((layer) => !('heads' in layer) || width % layer.heads === 0),
    'a width must be a multiple of its number of heads',
  );

export type NetworkSpec = z.infer<typeof networkSpec>;
export type KernelLayerSpec = z.infer<typeof kernelLayer>;

export const uNetSpec = z.strictObject({
  /** Channels at a half of the input's size, at a quarter, and so on. */
  widths: z.array(z.int().min(1).max(256)).min(2).max(4),
});

export type UNetSpec = z.infer<typeof uNetSpec>;
