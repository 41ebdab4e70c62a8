/** The mapper's sources, paired as the matcher aligns them: each with its own hand, and with the impostors that come nearest. */
import type { StoredModel } from '../../src/engine/model-file.js';
import type { SeenImage } from '../../src/engine/provenance.js';
import { agreementOf } from '../../src/match/raw-score.js';
import { InputError } from '../../src/util/errors.js';
import type { Progress } from '../../src/util/progress.js';
import { Random } from '../random.js';
import type { DatasetRow } from '../datasets/types.js';
import { cosine } from '../evaluation/scoring/scoring.js';
import { rowsByHand, type Split } from '../training/material.js';
import type { MapperRecipe } from '../training/recipe.js';
import { inStage, type Run, upTo, withWorkers, workerCount } from '../training/workers.js';
import type { Condition, MapperBatch, MapperMaterial, PairedSources } from './batches.js';
import { familyPairings, type HandSources, type Pairing, type Source } from './sources.js';
import type { HeldOutBatches } from './validate.js';

export interface PreparedMapping {
  readonly material: MapperMaterial;
  readonly heldOut: HeldOutBatches;
  readonly seen: readonly SeenImage[];
}

/** For each source: the impostors that are aligned, as the nearest by embedding and by lot, and how many of the best are kept. */
const SEARCH = { real: { nearest: 12, drawn: 12, kept: 8 }, synthetic: { nearest: 4, drawn: 1, kept: 2 } };

async function paired(
  run: Run,
  hands: readonly HandSources[],
  kind: keyof typeof SEARCH,
  progress?: Progress,
): Promise<PairedSources> {
  const sources: Source[] = [];
  const genuine: Pairing[][] = [];
  const members = hands.flatMap((own, hand) => {
    const first = sources.length;
    for (const source of own.sources) genuine[sources.push(source) - 1] = [];
    for (const [a, b, warp] of own.genuine) genuine[first + a].push([first + a, first + b, warp]);
    return own.templates.map((template, k) => ({ template, hand, source: first + k }));
  });
  const usable = members.filter(({ source }) => genuine[source].length > 0);
  const { nearest, drawn, kept } = SEARCH[kind];
  const impostors = await inStage(
    `Aligning ${kind} impostors`,
    progress,
    usable,
    async ({ template, hand, source }) => {
      const others = usable
        .filter((other) => other.hand !== hand)
        .map((other) => ({ ...other, nearness: cosine(template.embedding, other.template.embedding) }))
        .sort((a, b) => b.nearness - a.nearness);
      const near = others.filter(
        (other, k) => k < 10 * nearest && others.findIndex((o) => o.hand === other.hand) === k,
      );
      const tried = [...near.slice(0, nearest), ...new Random('impostors', source).shuffled(others).slice(0, drawn)];
      const aligned = await run(
        'alignAll',
        template,
        tried.map((other) => other.template),
      );
      const found = aligned.flatMap((result, k) => (result ? [{ ...result, other: tried[k].source }] : []));
      const best = found.sort((a, b) => agreementOf(b) - agreementOf(a)).slice(0, kept);
      return best.map(({ other, warp }): Pairing => [source, other, warp]);
    },
  );
  return {
    sources,
    genuine,
    impostors: [...impostors.flat(), ...(kind === 'synthetic' ? familyPairings(sources) : [])],
  };
}

export async function prepareMapping(
  model: StoredModel,
  split: Split,
  { data, training }: MapperRecipe,
  progress?: Progress,
): Promise<PreparedMapping> {
  const { fitted, heldOut, synthetic, coverings } = await withWorkers({ model }, workerCount(), async (run) => {
    const read = async (rows: readonly DatasetRow[]): Promise<{ real: PairedSources; seen: SeenImage[] }> => {
      const hands = await inStage('Reading hands', progress, rowsByHand(rows), (own) =>
        run(
          'realSources',
          own.map(({ path }) => path),
          own[0].hand === 'right',
        ),
      );
      const real = await paired(run, hands, 'real', progress);
      if (real.impostors.length === 0)
        throw new InputError('The mapper needs two hands with two matching captures each, and two more to hold out.');
      return { real, seen: hands.flatMap(({ seen }) => seen) };
    };
    const real = { fitted: await read(split.fitted), heldOut: await read(split.heldOut) };
    const drawn = await inStage('Drawing hands', progress, upTo(data.syntheticHands), (number) =>
      run('syntheticSources', number),
    );
    return {
      ...real,
      synthetic: drawn.length > 1 ? await paired(run, drawn, 'synthetic', progress) : undefined,
      coverings: await run('drawCoverings', data.coverings, 'unlikeSkin'),
    };
  });
  const batches = await withWorkers({ mapping: { ...coverings, real: heldOut.real } }, workerCount(), async (run) => {
    const draw = (condition: Condition): Promise<MapperBatch[]> =>
      inStage('Drawing held-out captures', progress, upTo(data.heldOutBatches), (number) =>
        run('heldOutBatch', condition, training.groups, number),
      );
    return { usual: await draw('usual'), bare: await draw('bare'), unseen: await draw('unseen') };
  });
  return { material: { ...coverings, real: fitted.real, synthetic }, heldOut: batches, seen: fitted.seen };
}
