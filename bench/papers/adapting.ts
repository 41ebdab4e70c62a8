/** What `calibrate` and `train --from-model` give a site with twelve people, on a simulated change of sensor. */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { readDataset } from '../../research/datasets/dataset.js';
import { distinct } from '../../research/datasets/labels.js';
import { writeManifest } from '../../research/datasets/manifest.js';
import type { DatasetRow } from '../../research/datasets/types.js';
import { planExperiment } from '../../research/evaluation/experiment/experiment.js';
import { withRecogniser } from '../../research/evaluation/scoring/extraction.js';
import { Scorer } from '../../research/evaluation/scoring/scoring.js';
import { calibrate } from '../../research/training/recalibrate.js';
import { train } from '../../research/training/train.js';
import { DEFAULT_MODEL } from '../../src/engine/default-model.js';
import { loadModel } from '../../src/engine/model-file.js';
import { seenInTraining } from '../../src/engine/provenance.js';
import { decodeImage, toImage } from '../../src/image/decode.js';
import { blur, resize } from '../../src/image/opencv.js';
import { clamp, mapPlane, type Plane } from '../../src/image/plane.js';
import { Random } from '../../src/util/random.js';
import { sharedPath } from '../baseline.js';
import { printRecords } from '../table.js';
import { errorCells } from './error-cells.js';

const PEOPLE = 12;

/** Training degrades images too, but with no fixed pattern, vignette or gamma. Lengths are in this sensor's pixels. */
const SENSOR = {
  scale: 0.6,
  defocus: 1.2,
  /** The share of detail finer than `shading` that is left. */
  contrast: 0.5,
  shading: 6,
  vignette: 0.5,
  gamma: 0.7,
  /** Deviations of each column's and each pixel's own gain, which all images share, and of the noise. */
  columnGain: 0.015,
  pixelGain: 0.015,
  noise: 0.012,
};

function throughSensor(original: Plane, random: Random): Plane {
  const [width, height] = [original.width, original.height].map((side) => Math.round(SENSOR.scale * side));
  const small = resize(original, width, height);
  const [shading, fixed] = [blur(small, SENSOR.shading).data, new Random('fixed pattern')];
  const columns = Array.from({ length: width }, () => fixed.normal(SENSOR.columnGain));
  return mapPlane(blur(small, SENSOR.defocus), (level, at) => {
    const offCentre = 2 * (((at % width) / width - 0.5) ** 2 + (at / width / height - 0.5) ** 2);
    const gain = (1 - SENSOR.vignette * offCentre) * (1 + columns[at % width] + fixed.normal(SENSOR.pixelGain));
    const light = gain * (shading[at] + SENSOR.contrast * (level - shading[at]));
    return clamp(light ** SENSOR.gamma + random.normal(SENSOR.noise), 0, 1);
  });
}

const realRows = async (list: string): Promise<readonly DatasetRow[]> =>
  (await readDataset(sharedPath('data/dorsal', list))).rows;

/** Writes the images as that sensor would have taken them, and returns their manifest. */
async function retaken(rows: readonly DatasetRow[], folder: string, name: string): Promise<string> {
  const copies = rows.map((row, at) => ({ ...row, path: path.join(folder, `${name}-${at}.png`) }));
  for (const [at, row] of rows.entries()) {
    await toImage(throughSensor(await decodeImage(row.path), new Random('noise', row.key))).toFile(copies[at].path);
  }
  const manifest = path.join(folder, `${name}.csv`);
  await writeManifest(manifest, copies);
  return manifest;
}

/** People of the training manifest, first those whom the shipped weights were not fitted on. */
async function siteRows(): Promise<DatasetRow[]> {
  const [rows, { fittedOn }] = [await realRows('train.csv'), await loadModel()];
  const isFitted = ({ path }: DatasetRow): number =>
    Number(seenInTraining({ trainedOn: fittedOn }, { path, fingerprint: '' }) !== null);
  const people = distinct(rows.toSorted((a, b) => isFitted(a) - isFitted(b)).map(({ subject }) => subject));
  return rows.filter(({ subject }) => people.indexOf(subject) < PEOPLE);
}

export async function adaptingExperiment(impostors: number, steps?: number): Promise<void> {
  const folder = await mkdtemp(path.join(tmpdir(), 'veingraph-bench-'));
  try {
    const { rows } = await readDataset(await retaken(await siteRows(), folder, 'site'));
    const enrolled = (await realRows('test-references.csv')).filter((_, at) => at % 2 === 0);
    const references = await retaken(enrolled, folder, 'enrol');
    const probes = await retaken(await realRows('test-probes.csv'), folder, 'probe');
    const ways: Record<string, (out: string) => ReturnType<typeof calibrate | typeof train> | undefined> = {
      'as shipped': () => undefined,
      calibrate: (out) => calibrate(rows, { out }),
      'train --from-model': (out) => train(rows, { out, fromModel: DEFAULT_MODEL, backend: 'wasm', steps }),
    };
    const records = [];
    for (const [name, adapt] of Object.entries(ways)) {
      const start = process.cpuUsage();
      const result = await adapt(path.join(folder, `${records.length}.safetensors`));
      const { user, system } = process.cpuUsage(start);
      const set = (await planExperiment({ references, probes }, 1)).set.sample(impostors, 1);
      const scored = await withRecogniser({ model: result?.model, workers: 0 }, (recogniser) =>
        new Scorer(recogniser).score(set, 'full'),
      );
      const own = {
        'its own verdict': result?.comparison?.verdict ?? '',
        'CPU minutes': ((user + system) / 6e7).toFixed(1),
      };
      records.push({ model: name, ...errorCells(scored), ...own });
    }
    console.log(`${rows.length} images of ${PEOPLE} people.\n`);
    printRecords(records);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
