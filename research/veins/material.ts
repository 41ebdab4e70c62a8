/** The mapper's sources, paired as the matcher aligns them: each with its own hand, and with the impostors that come nearest. */
import type { StoredModel } from '../../src/engine/model-file.js';
import { inverseOf } from '../../src/match/warp.js';
import { InputError } from '../../src/util/errors.js';
import type { Progress } from '../../src/util/progress.js';
import { Random } from '../../src/util/random.js';
import type { DatasetRow } from '../datasets/types.js';
import { cosine } from '../evaluation/scoring/scoring.js';
import type { Coverings } from '../finder/backgrounds.js';
import { rowsByHand } from '../training/material.js';
import { inStage, type Run, upTo, withWorkers, workerCount } from '../training/workers.js';
import { familyPairings, type HandSources, type Pairing, type Source } from './sources.js';

export interface PairedSources {
  readonly sources: readonly Source[];
  /** By source: its pairings with other captures of its hand. */
  readonly genuine: readonly (readonly Pairing[])[];
  readonly impostors: readonly Pairing[];
}

export interface MapperMaterial extends Coverings {
  readonly real: PairedSources;
  readonly synthetic: PairedSources;
}

/** For each source: the impostors that are aligned, as the nearest by embedding and by lot, and how many of the best are kept. */
const SEARCH = { real: { nearest: 12, drawn: 12, kept: 8 }, synthetic: { nearest: 4, drawn: 1, kept: 2 } };

/** Drawings of ink, and as many of fabric. */
const COVERINGS = 800;

async function paired(
  run: Run,
  hands: readonly HandSources[],
  kind: keyof typeof SEARCH,
  progress?: Progress,
): Promise<PairedSources> {
  const [sources, genuine]: [Source[], Pairing[][]] = [[], []];
  const members = hands.flatMap((own, hand) => {
    const first = sources.length;
    for (const source of own.sources) genuine[sources.push(source) - 1] = [];
    for (const [a, b, warp] of own.genuine) {
      genuine[first + a].push([first + a, first + b, warp]);
      genuine[first + b].push([first + b, first + a, inverseOf(warp)]);
    }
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
      const best = found.sort((a, b) => b.correlation - a.correlation).slice(0, kept);
      return best.map(({ other, warp }): Pairing => [source, other, warp]);
    },
  );
  return {
    sources,
    genuine,
    impostors: [...impostors.flat(), ...(kind === 'synthetic' ? familyPairings(sources) : [])],
  };
}

export function prepareMaterial(
  model: StoredModel,
  rows: readonly DatasetRow[],
  syntheticHands: number,
  progress?: Progress,
): Promise<MapperMaterial> {
  return withWorkers({ model, plain: true }, workerCount(), async (run) => {
    const read = await inStage('Reading hands', progress, rowsByHand(rows), (own) =>
      run(
        'realSources',
        own.map(({ path }) => path),
        own[0].hand === 'right',
      ),
    );
    const real = await paired(run, read, 'real', progress);
    if (real.impostors.length === 0)
      throw new InputError('The mapper needs two hands with two matching captures each.');
    const drawn = await inStage('Drawing hands', progress, upTo(syntheticHands), (number) =>
      run('syntheticSources', number),
    );
    return {
      ...(await run('drawCoverings', COVERINGS)),
      real,
      synthetic: await paired(run, drawn, 'synthetic', progress),
    };
  });
}
