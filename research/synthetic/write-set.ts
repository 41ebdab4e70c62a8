/** Writes synthetic hands to a folder, with manifests and the correspondences between captures. */
import { existsSync, readdirSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { writeManifest } from '../datasets/manifest.js';
import { InputError } from '../../src/util/errors.js';
import { toImage } from '../../src/image/decode.js';
import type { Point } from '../../src/image/plane.js';
import type { Progress } from '../../src/util/progress.js';
import { renderCapture } from './capture.js';
import type { Background, HandStyle } from './styles.js';

export interface SynthOptions {
  /** A folder that is empty or does not exist. */
  readonly out: string;
  readonly hands: number;
  readonly captures: number;
  readonly style: HandStyle;
  /** In place of the style's own. */
  readonly background?: Background;
  readonly seed: number;
  readonly progress?: Progress;
}

export interface SyntheticSet {
  readonly images: number;
  readonly manifest: string;
  readonly references: string;
  readonly probes: string;
  readonly landmarks: string;
}

/** Each seed has this many hand numbers to itself. Seed 0 starts past those of training and calibration. */
const HANDS_A_SEED = 10_000_000;

/** Spots on the back of the hand, in half widths from its middle. */
const LANDMARKS = [-0.6, 0, 0.6].flatMap((y) => [-0.6, 0, 0.6].map((x): Point => [x, y]));

export async function writeSyntheticSet({
  out,
  hands,
  captures,
  style,
  background,
  seed,
  progress,
}: SynthOptions): Promise<SyntheticSet> {
  if (existsSync(out) && readdirSync(out).length > 0)
    throw new InputError(`${out} is not empty. Choose another folder.`);
  await mkdir(path.join(out, 'images'), { recursive: true });
  const rows = [];
  const landmarks: Record<string, Point[]> = {};
  for (let number = 0; number < hands; number++) {
    const [subject, hand] = [
      `s${String((number >> 1) + 1).padStart(3, '0')}`,
      number % 2 === 0 ? 'right' : 'left',
    ] as const;
    for (let capture = 0; capture < captures; capture++) {
      const { image, toPixel } = renderCapture((seed + 1) * HANDS_A_SEED + number, capture, style, { background });
      const file = `images/${subject}-${hand}-${capture + 1}.png`;
      await toImage(image).toFile(path.join(out, file));
      landmarks[file] = LANDMARKS.map(toPixel);
      rows.push({ path: file, subject, hand, session: capture < captures / 2 ? '1' : '2' });
      progress?.('Drawing hands', rows.length, hands * captures);
    }
  }
  const [manifest, references, probes] = ['all', 'references', 'probes'].map((name) => path.join(out, `${name}.csv`));
  await writeManifest(manifest, rows);
  await writeManifest(
    references,
    rows.filter(({ session }) => session === '1'),
  );
  await writeManifest(
    probes,
    rows.filter(({ session }) => session === '2'),
  );
  await writeFile(path.join(out, 'landmarks.json'), JSON.stringify(landmarks));
  return { images: rows.length, manifest, references, probes, landmarks: path.join(out, 'landmarks.json') };
}
