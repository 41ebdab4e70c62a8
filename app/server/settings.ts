import { availableParallelism } from 'node:os';
import type { Level } from 'pino';
import { ENROLMENT_QUALITY } from '../../src/image/quality.js';
import { DEFAULT_FMR, DEFAULT_FPIR } from '../../src/match/score.js';

/** Each has the name of its option of `veingraph serve`. */
export interface ServerSettings {
  readonly host: string;
  readonly port: number;
  /** PEM files. */
  readonly tlsCert?: string;
  readonly tlsKey?: string;
  /** Declares that a proxy in front ends TLS. */
  readonly behindProxy?: boolean;
  readonly workers: number;
  /** Requests with images that may wait for a worker. */
  readonly queue: number;
  /** Of one request's body, in MiB. */
  readonly maxUpload: number;
  /** Seconds in which a request must arrive in full. */
  readonly uploadTimeout: number;
  readonly fmr: number;
  readonly fpir: number;
  /** The least quality of a sample to enrol. */
  readonly minQuality: number;
  /** Failed attempts allowed in one window, of `failureWindow` seconds. */
  readonly subjectFailures: number;
  readonly keyFailures: number;
  /** Unusable or unreadable captures that a key may send for decisions in one window. */
  readonly keyUnusable: number;
  readonly failureWindow: number;
  readonly logLevel: Level | 'silent';
}

/** Each worker holds its own OpenCV and model, and the one main thread cannot feed many more. */
const MAX_DEFAULT_WORKERS = 8;

export const DEFAULT_SETTINGS: ServerSettings = {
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
  logLevel: 'info',
};
