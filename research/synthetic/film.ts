/** Films of hands coming to a door, made from still images, for trying the terminal with no camera. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { pipeline } from 'node:stream/promises';
import sharp from 'sharp';
import { InputError } from '../../src/util/errors.js';
import { ffmpegMissing } from '../../src/util/ffmpeg.js';
import { Random } from '../random.js';
import { readDataset } from '../datasets/dataset.js';
import { syntheticPng } from './capture.js';
import type { Background, HandStyle } from './styles.js';

export const FRAMES_PER_SECOND = 15;

/** The share of the picture that a hand has yet to cross, in each frame of its arrival. */
export const ARRIVAL = [0.75, 0.45, 0.2];

/** The sensor's noise in each frame, in grey levels, and the size of the table that it is drawn from. */
const NOISE = { deviation: 2, table: 2 ** 21 };

/** The generator's number of a hand with clear veins that is in no written set. */
const IMPOSTOR = 19;

export interface Picture {
  readonly data: Uint8Array;
  readonly width: number;
  readonly height: number;
}

/** A hand that arrives and rests, or with no `hand` the empty scene. If `frozen`, one frame is repeated instead of the rest. */
export interface Shot {
  readonly hand?: Picture;
  readonly seconds: number;
  readonly frozen?: boolean;
}

export async function pictureOf(image: string | Uint8Array): Promise<Picture> {
  const { data, info } = await sharp(image).toColourspace('b-w').raw().toBuffer({ resolveWithObject: true });
  return { data, width: info.width, height: info.height };
}

/** Makes frames of the size and the background level of `sample`. Like a real camera's, no two are the same. */
export class FilmCamera {
  private readonly random = new Random('film');
  private readonly noise = Int8Array.from({ length: NOISE.table }, () =>
    Math.round(this.random.normal(NOISE.deviation)),
  );
  private readonly background: number;

  constructor(private readonly sample: Picture) {
    const { data, width, height } = sample;
    const corners = [0, width - 1, (height - 1) * width, height * width - 1].map((pixel) => data[pixel]);
    this.background = corners.sort((a, b) => a - b)[1];
  }

  /** `away` is the share of the picture by which the hand is still out of view. */
  frame(hand?: Picture, away = 0): Uint8Array {
    const { width, height } = this.sample;
    const levels = new Uint8ClampedArray(width * height).fill(this.background);
    if (hand) levels.set(hand.data.subarray(width * Math.round(away * height)));
    const start = this.random.below(NOISE.table);
    for (let i = 0; i < levels.length; i++) levels[i] += this.noise[(start + i) % NOISE.table];
    return new Uint8Array(levels.buffer);
  }

  *play(shots: Iterable<Shot>): Generator<Uint8Array> {
    for (const { hand, seconds, frozen } of shots) {
      if (hand) for (const away of ARRIVAL) yield this.frame(hand, away);
      const repeated = frozen ? this.frame(hand) : undefined;
      for (let count = 0; count < seconds * FRAMES_PER_SECOND; count++) yield repeated ?? this.frame(hand);
    }
  }
}

/** Writes Motion JPEG, as most cameras send, in the container that the file's name asks for. */
export async function writeFilm(file: string, shots: readonly Shot[]): Promise<void> {
  const sample = shots.find(({ hand }) => hand)?.hand;
  if (!sample) throw new InputError('A film needs a hand.');
  const input = `-f rawvideo -pixel_format gray -video_size ${sample.width}x${sample.height} -framerate ${FRAMES_PER_SECOND}`;
  const options = `-loglevel error -n ${input} -i pipe:0 -c:v mjpeg -q:v 2 -pix_fmt yuvj420p`;
  const ffmpeg = spawn('ffmpeg', [...options.split(' '), `file:${file}`], { stdio: ['pipe', 'ignore', 'pipe'] });
  await once(ffmpeg, 'spawn').catch((error) => Promise.reject(ffmpegMissing(error)));
  const [[code], said] = await Promise.all([
    once(ffmpeg, 'close'),
    ffmpeg.stderr.toArray(),
    // If ffmpeg stops reading, its own message says why.
    pipeline(new FilmCamera(sample).play(shots), ffmpeg.stdin).catch(() => undefined),
  ]);
  if (code !== 0) throw new InputError(`${file} cannot be written: ${said.join('').trim()}`);
}

/** The film has four enrolled subjects, and a set has two hands of each. */
export const LEAST_FILM_HANDS = 7;

/**
 * Five visitors, from a set's probes. The first rests. The third follows the second with no empty frame. The fourth
 * is not enrolled, and the camera freezes as the fifth arrives. Resolves with the subjects who should match.
 */
export async function writeDoorFilm(
  file: string,
  probes: string,
  { style, background }: { style: HandStyle; background?: Background },
): Promise<string[]> {
  const { rows } = await readDataset(probes);
  const visitors = [...new Map(rows.map((row) => [row.subject, row])).values()].slice(0, 4);
  const [first, second, third, fifth] = await Promise.all(visitors.map(({ path }) => pictureOf(path)));
  const impostor = await pictureOf(await syntheticPng(IMPOSTOR, 0, style, { background }));
  const nobody = { seconds: 1.5 };
  await writeFilm(file, [
    ...[nobody, { hand: first, seconds: 4 }],
    ...[nobody, { hand: second, seconds: 2.5 }, { hand: third, seconds: 2.5 }],
    ...[nobody, { hand: impostor, seconds: 4 }],
    ...[nobody, { hand: fifth, seconds: 3, frozen: true }],
  ]);
  return visitors.slice(0, 3).map(({ subject }) => subject);
}
