/** A recipe says what to train and on how much. The shipped ones are in `configs/recipes/`. */
import { readdirSync } from 'node:fs';
import { decode } from 'whatwg-encoding';
import { z } from 'zod';
import { InputError, messageOf } from '../../src/util/errors.js';
import { readLimited } from '../../src/util/files.js';
import { networkSpec, uNetSpec } from '../../src/network/spec.js';
import { packagePath } from '../../src/util/package.js';

const MAX_RECIPE_BYTES = 2 ** 20;

const count = (most: number): z.ZodInt => z.int().min(0).max(most);
const share = z.number().min(0).max(1);

const schedule = {
  steps: count(10_000_000).min(1),
  learningRate: z.number().positive(),
  weightDecay: z.number().min(0),
  optimiser: z.enum(['adamw', 'muon']).optional(),
  checkpointEvery: count(1_000_000).min(1),
  /** With `--from-model`: the share of the starting weights that is averaged into the result, so that less is forgotten. */
  retained: share.optional(),
};

const uNetData = {
  /** The share of people kept from the weights, and how many batches of each kind they are measured on. */
  heldOut: share.gt(0).lt(1),
  heldOutBatches: count(1000).min(1),
  /** Drawings of ink, and as many of fabric. */
  coverings: count(10_000).min(1),
};

const finderSchema = z.strictObject({
  name: z.string().min(1),
  finder: uNetSpec,
  data: z.strictObject({
    ...uNetData,
    syntheticHands: count(10_000).min(2),
    drawnBackgrounds: count(100_000).min(2),
    /** Squares cut from the photographs of `--backgrounds`. */
    photographedBackgrounds: count(100_000),
    /** Shares of the hands that are synthetic, and of the scenes that are close-ups, have no hand, or have two. */
    syntheticShare: share,
    closeUpShare: share,
    emptyShare: share,
    twoHandShare: share,
  }),
  training: z.strictObject({ ...schedule, scenes: count(512).min(1) }),
});

export type FinderRecipe = z.infer<typeof finderSchema>;

const mapperSchema = z.strictObject({
  name: z.string().min(1),
  mapper: uNetSpec,
  data: z.strictObject({ ...uNetData, syntheticHands: count(10_000), syntheticShare: share }),
  /** `groups` of four captures are drawn a step, and each is used six times. */
  training: z.strictObject({ ...schedule, groups: count(64).min(1) }),
});

export type MapperRecipe = z.infer<typeof mapperSchema>;

const recipeSchema = z
  .strictObject({
    name: z.string().min(1),
    /** Left out in recipes that fine-tune, where the model brings its own. */
    network: networkSpec.optional(),
    data: z.strictObject({
      /** The share of people kept from the weights, for validation and calibration. */
      heldOut: share.gt(0).lt(1),
      degradedCopies: count(20),
      syntheticHands: count(100_000),
      /** The share of each batch drawn from synthetic hands, and the share that joins halves of two hands. */
      syntheticShare: share,
      splicedShare: share,
    }),
    training: z.strictObject({
      ...schedule,
      /** Hands a step, each seen twice. */
      hands: count(512).min(2),
      margin: z.number().positive(),
      negatives: count(64).min(1),
      negativeWeight: z.number().positive(),
      /** Pairs a step for the ILP attention loss: of one hand, and of two. */
      genuinePairs: count(512),
      impostorPairs: count(512),
      nodeLossWeight: z.number().min(0),
      /** Weights whose names start with one of these are not trained. */
      frozen: z.array(z.string().min(1)).optional(),
    }),
    calibration: z.strictObject({
      /** Impostor pairs for each kind of capture. */
      pairs: count(10_000_000).min(300),
      /** Synthetic hands for each of the three synthetic sensors; 0 leaves those out. */
      syntheticHands: count(10_000).refine((hands) => hands === 0 || hands >= 30, 'must be 0 or at least 30'),
    }),
  })
  .refine(
    ({ training }) => training.genuinePairs + training.impostorPairs <= training.hands,
    'a step has more pairs than hands',
  );

export type Recipe = z.infer<typeof recipeSchema>;

/** A shipped recipe's name, or else a path. */
export async function loadRecipe(nameOrPath: string): Promise<Recipe | FinderRecipe | MapperRecipe> {
  const shipped = readdirSync(packagePath('configs', 'recipes')).includes(`${nameOrPath}.json`);
  const file = shipped ? packagePath('configs', 'recipes', `${nameOrPath}.json`) : nameOrPath;
  const bytes = await readLimited(file, MAX_RECIPE_BYTES);
  try {
    const recipe: unknown = JSON.parse(decode(bytes, 'UTF-8'));
    if ('mapper' in Object(recipe)) return mapperSchema.parse(recipe);
    return ('finder' in Object(recipe) ? finderSchema : recipeSchema).parse(recipe);
  } catch (error) {
    throw new InputError(
      `${file}: not a recipe: ${error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)}`,
    );
  }
}
