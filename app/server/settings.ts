import { availableParallelism } from 'node:os';
import type { Level } from 'pino';
import { ENROLMENT_QUALITY } from '../../src/image/quality.js';
import { DEFAULT_FMR, DEFAULT_FPIR } from '../../src/match/score.js';

/** Each worker holds its own OpenCV and model, and the one main thread cannot feed many more. */
const MAX_DEFAULT_WORKERS = 8;

/** Each has the name of its option of `veingraph serve`, whose help gives its meaning and its unit. */
export const DEFAULT_SETTINGS = {
  host: '127.0.0.1',
  port: 8080,
  workers: Math.min(availableParallelism(), MAX_DEFAULT_WORKERS),
  // About a second's work for two cores: a person at a door would not wait for more.
  queue: 64,
  // Room for an uncompressed colour image of five megapixels.
  maxUpload: 16,
  uploadTimeout: 30,
  fmr: DEFAULT_FMR,
  fpir: DEFAULT_FPIR,
  minQuality: ENROLMENT_QUALITY,
  // Enough for a cold hand to try again, and for a door to turn away an impostor every six seconds.
  subjectFailures: 5,
  keyFailures: 50,
  // One every three seconds: more than people fumble, far less than a camera streams.
  keyUnusable: 100,
  failureWindow: 300,
  logLevel: 'info' as Level | 'silent',
};

export interface ServerSettings extends Readonly<typeof DEFAULT_SETTINGS> {
  /** PEM files. */
  readonly tlsCert?: string;
  readonly tlsKey?: string;
  /** Declares that a proxy in front ends TLS. */
  readonly behindProxy?: boolean;
}
