/**
 * What the trained pair pass adds over untrained patches, and what refusing poor captures removes.
 *   node dist/bench/matcher.js references.csv probes.csv [severity]
 * With a severity, the images of both manifests are degraded first, as training degrades its own.
 */
import { readDataset } from '../research/datasets/dataset.js';
import { identityOf } from '../research/datasets/labels.js';
import { stagesIfUsable } from '../src/engine/extract.js';
import { Matcher } from '../src/engine/matcher.js';
import type { Template } from '../src/engine/types.js';
import { ErrorRates } from '../research/evaluation/rates.js';
import { decodeImage } from '../src/image/decode.js';
import { checkGeometry } from '../src/match/geometric-check.js';
import { patchScores, plainPatches } from '../src/match/patch-scores.js';
import { DEFAULT_FMR, scoreOfFmr } from '../src/match/score.js';
import { loadModel } from '../src/engine/model-file.js';
import { Random } from '../src/util/random.js';
import { degrade } from '../research/synthetic/degrade.js';
import { percent, printTable } from './table.js';

/** Every genuine pair is scored, and a seeded sample of this many of the others. */
const IMPOSTOR_PAIRS = 10_000;
const REFUSED_SHARES = [0, 0.05, 0.1, 0.2, 0.4];

const [referenceFile, probeFile, severity] = process.argv.slice(2);
const matcher = await Matcher.open(await loadModel());

interface Read {
  readonly identity: string;
  readonly template?: Template;
  readonly patches: Float32Array[];
}

async function read(manifest: string): Promise<Read[]> {
  const captures: Read[] = [];
  for (const row of (await readDataset(manifest)).rows) {
    const image = await decodeImage(row.path);
    let stages = stagesIfUsable(image);
    if (stages && severity)
      stages = stagesIfUsable(degrade(image, stages.hand, Number(severity), new Random(row.key)).image);
    const template = stages && matcher.template(stages.pattern);
    captures.push({
      identity: identityOf(row),
      template,
      patches: template ? plainPatches(template.veins, template.graph) : [],
    });
  }
  return captures;
}

const [references, probes] = [await read(referenceFile), await read(probeFile)];
const pairs = probes.flatMap((probe) => references.map((reference) => [probe, reference]));
const genuine = pairs.filter(([a, b]) => a.identity === b.identity);
const impostors = new Random('impostors')
  .shuffled(pairs.filter(([a, b]) => a.identity !== b.identity))
  .slice(0, IMPOSTOR_PAIRS);
const qualityOf = ({ template }: Read): number => template?.quality ?? -1;

const learned = ([{ template: a }, { template: b }]: Read[]): number => (a && b ? matcher.compare(a, b).score : NaN);

function untrained(pair: Read[]): number {
  const [a, b] = pair.toSorted((first, second) => qualityOf(second) - qualityOf(first));
  return a.template && b.template
    ? checkGeometry(a.template, b.template, patchScores(a.patches, b.patches)).evidence
    : NaN;
}

printTable(
  ['node scores', 'EER', 'FNMR at FMR 1e-3', 'FNMR at FMR 1e-4'],
  Object.entries({ 'untrained patches': untrained, 'pair pass': learned }).map(([name, score]) => {
    const rates = new ErrorRates(genuine.map(score), impostors.map(score));
    return [name, ...[rates.eer(), rates.fnmrAt(1e-3), rates.fnmrAt(1e-4)].map(percent)];
  }),
);

const qualities = [...references, ...probes].map(qualityOf).sort((a, b) => a - b);
const outcomes = genuine.map((pair) => ({
  quality: Math.min(...pair.map(qualityOf)),
  missed: !(learned(pair) >= scoreOfFmr(DEFAULT_FMR)),
}));
printTable(
  ['worst captures refused', 'least quality', 'misses at the default threshold'],
  REFUSED_SHARES.map((share) => {
    const least = qualities[Math.floor(share * qualities.length)];
    const kept = outcomes.filter(({ quality }) => quality >= least);
    const misses = kept.filter(({ missed }) => missed).length;
    return [`${100 * share}%`, Math.max(0, least), `${misses} of ${kept.length} (${percent(misses / kept.length)})`];
  }),
);
