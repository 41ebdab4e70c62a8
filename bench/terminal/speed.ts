/**
 * The built terminal on synthetic hands at 640×480 and 15 frames a second, as Motion JPEG through a pipe: its share of
 * a core with nobody there, the time from a steady hand to the command, and its memory over many visits. Linux only.
 *   node dist/bench/terminal/speed.js [--hands 1000] [--visits 1000] [--idle 30]
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import pMap, { pMapSkip } from 'p-map';
import sharp from 'sharp';
import { median, quantile } from 'simple-statistics';
import { addUnchecked } from '../../gallery/experiments.js';
import { openGallery } from '../../gallery/gallery.js';
import { syntheticPng } from '../../research/synthetic/capture.js';
import { ARRIVAL, FilmCamera, FRAMES_PER_SECOND, pictureOf } from '../../research/synthetic/film.js';
import { packagePath } from '../../src/util/package.js';
import { percent, printRecords, whole } from '../table.js';

const SIZE = { width: 640, height: 480 };

/** The generator's numbers of hands with clear veins. */
const VISITORS = [1, 3, 10, 12, 13, 20];

/** A still scene is this many frames that differ by their noise, in a loop. */
const LOOP_FRAMES = 8;

/** Long enough for the terminal to end a visit. */
const GAP_FRAMES = 11;

/** A visit that has not opened the door by now has failed. */
const PATIENCE_MS = 5000;

/** The unit of the processor times in /proc. */
const TICKS_PER_SECOND = 100;

const { values: options } = parseArgs({
  options: {
    hands: { type: 'string', default: '1000' },
    visits: { type: 'string', default: '1000' },
    idle: { type: 'string', default: '30' },
  },
});
const [hands, visits, idleSeconds] = [options.hands, options.visits, options.idle].map(Number);

async function fillGallery(db: string): Promise<number> {
  const gallery = await openGallery({ db, create: true, workers: availableParallelism() });
  const recogniser = await gallery.recogniser();
  const numbers = [...new Set([...VISITORS, ...Array(hands).keys()])].slice(0, hands);
  const item = async (hand: number): Promise<Parameters<typeof addUnchecked>[1][number]> => ({
    subject: `hand-${hand}`,
    capture: await recogniser.capture(await syntheticPng(hand, 0)),
  });
  const items = await pMap(numbers, (hand) => item(hand).catch(() => pMapSkip), { concurrency: 4 });
  await addUnchecked(gallery, items as Awaited<ReturnType<typeof item>>[]);
  await gallery.close();
  return items.length;
}

async function filmVisitor(hand: number): Promise<Record<'empty' | 'arrival' | 'rest', Buffer[]>> {
  const picture = await pictureOf(
    await sharp(await syntheticPng(hand, 1))
      .resize(SIZE)
      .toBuffer(),
  );
  const camera = new FilmCamera(picture);
  const jpegs = (frames: Uint8Array[]): Promise<Buffer[]> =>
    Promise.all(
      frames.map((frame) =>
        sharp(frame, { raw: { ...SIZE, channels: 1 } })
          .jpeg({ quality: 90 })
          .toBuffer(),
      ),
    );
  return {
    empty: await jpegs(Array.from({ length: LOOP_FRAMES }, () => camera.frame())),
    arrival: await jpegs(ARRIVAL.map((away) => camera.frame(picture, away))),
    rest: await jpegs(Array.from({ length: LOOP_FRAMES }, () => camera.frame(picture))),
  };
}

const proc = (pid: unknown, file: string): string => readFileSync(`/proc/${pid}/${file}`, 'utf8');

function cpuSeconds(pid: unknown): number {
  const [user, system] = proc(pid, 'stat').split(' ').slice(13, 15).map(Number);
  return (user + system) / TICKS_PER_SECOND;
}

const residentMiB = (pid: unknown): number => Number(/VmRSS:\s+(\d+)/.exec(proc(pid, 'status'))?.[1]) / 1024;

const folder = mkdtempSync(path.join(tmpdir(), 'veingraph-terminal-'));
process.on('exit', () => rmSync(folder, { recursive: true }));
const db = path.join(folder, 'site.db');
const enrolled = await fillGallery(db);
const films = await Promise.all(VISITORS.map(filmVisitor));

const command = ['terminal', '--source', '-', '--db', db, '--on-match', 'echo "$VEINGRAPH_SUBJECT"'];
const terminal = spawn(process.execPath, [packagePath('dist/app/cli/main.js'), ...command]);
const seen = { isReady: false, openings: [] as { subject: string; at: number }[] };
terminal.stdout.on('data', () => (seen.isReady = true));
createInterface(terminal.stderr).on('line', (subject) => seen.openings.push({ subject, at: performance.now() }));
terminal.stdin.on('error', () => {
  throw new Error(`The terminal has stopped: ${seen.openings.at(-1)?.subject}`);
});

let due = performance.now();

/** Sends frames in a loop at the camera's pace, for as long as `goOn` says. Resolves with when the first was sent. */
async function play(frames: Buffer[], goOn: (count: number, ms: number) => boolean): Promise<number> {
  let first: number | undefined;
  for (let count = 0; goOn(count, performance.now() - (first ?? performance.now())); count++) {
    due = Math.max(due + 1000 / FRAMES_PER_SECOND, performance.now());
    await sleep(due - performance.now());
    first ??= performance.now();
    if (!terminal.stdin.write(frames[count % frames.length])) await once(terminal.stdin, 'drain');
  }
  return first ?? NaN;
}

const [{ empty }] = films;
await play(empty, () => !seen.isReady);
await play(empty, (_, ms) => ms < PATIENCE_MS);
const processes = [terminal.pid, proc(terminal.pid, `task/${terminal.pid}/children`).trim()];
const before = processes.map(cpuSeconds);
await play(empty, (_, ms) => ms < 1000 * idleSeconds);
const [own, ffmpeg] = processes.map((pid, k) => (cpuSeconds(pid) - before[k]) / idleSeconds);
printRecords([
  { 'of a core, with nobody there': percent(own + ffmpeg), veingraph: percent(own), ffmpeg: percent(ffmpeg) },
]);

const delays: Record<string, number[]> = { 'after an empty scene': [], 'straight after another hand': [] };
const memory = [];
let failures = 0;
for (let visit = 0; visit < visits; visit++) {
  const { arrival, rest } = films[visit % films.length];
  if (visit % 2 === 0) await play(empty, (count) => count < GAP_FRAMES);
  await play(arrival, (count) => count < arrival.length);
  seen.openings = [];
  const steadyAt = await play(rest, (_, ms) => seen.openings.length === 0 && ms < PATIENCE_MS);
  const [opening] = seen.openings;
  if (opening?.subject !== `hand-${VISITORS[visit % VISITORS.length]}`) failures++;
  else Object.values(delays)[visit % 2].push(opening.at - steadyAt);
  if ((visit + 1) % Math.ceil(visits / 10) === 0)
    memory.push([`MiB after ${visit + 1}`, whole(residentMiB(terminal.pid))]);
}
terminal.stdin.end();
await once(terminal, 'close');

printRecords(
  Object.entries(delays).map(([kind, times]) => ({
    [`ms from a steady hand to the command, among ${whole(enrolled)}`]: kind,
    median: whole(median(times)),
    '95th percentile': whole(quantile(times, 0.95)),
  })),
);
printRecords([{ 'visits that did not open': failures, ...Object.fromEntries(memory) }]);
