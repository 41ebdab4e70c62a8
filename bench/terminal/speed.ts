/**
 * The built terminal on synthetic hands at 640×480 and 15 frames a second, as Motion JPEG through a pipe: its share of
 * a core with nobody there, the time from a steady hand to the command, and its memory over many visits.
 *   node dist/bench/terminal/speed.js [--hands 1000] [--visits 1000] [--idle 30]
 */
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import sharp from 'sharp';
import { imageOf } from '../../app/terminal/server-client.js';
import { addUnchecked } from '../../gallery/experiments.js';
import { openGallery } from '../../gallery/gallery.js';
import { distinct } from '../../research/datasets/labels.js';
import { percent } from '../../research/report/format.js';
import { syntheticPng } from '../../research/synthetic/capture.js';
import { ARRIVAL, FilmCamera, FRAMES_PER_SECOND, pictureOf } from '../../research/synthetic/film.js';
import { openRecogniser } from '../../src/engine/open.js';
import { captured, megabytesOf, optionsOf, proc, scratchFolder, startVeingraph, timesOf } from '../harness.js';
import { printTable } from '../table.js';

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

const { hands, visits, idle } = optionsOf({ hands: 1000, visits: 1000, idle: 30 });

const db = path.join(scratchFolder(), 'site.db');
const recogniser = await openRecogniser({ workers: availableParallelism() });
const gallery = await openGallery({ db, create: true, recogniser });
const numbers = distinct([...VISITORS, ...Array(hands).keys()]).slice(0, hands);
const people = numbers.map((number) => ({ subject: `hand-${number}`, number }));
const enrolled = await captured(recogniser, people, ({ number }) => syntheticPng(number, 0));
await addUnchecked(gallery, enrolled);
await Promise.all([gallery.close(), recogniser.close()]);

async function filmVisitor(hand: number): Promise<Record<'empty' | 'arrival' | 'rest', Buffer[]>> {
  const image = sharp(await syntheticPng(hand, 1)).resize(SIZE);
  const picture = await pictureOf(await image.toBuffer());
  const camera = new FilmCamera(picture);
  const jpeg = (data: Uint8Array): Promise<Buffer> =>
    imageOf({ data, ...SIZE })
      .jpeg({ quality: 90 })
      .toBuffer();
  return {
    empty: await Promise.all(Array.from({ length: LOOP_FRAMES }, () => jpeg(camera.frame()))),
    arrival: await Promise.all(ARRIVAL.map((away) => jpeg(camera.frame(picture, away)))),
    rest: await Promise.all(Array.from({ length: LOOP_FRAMES }, () => jpeg(camera.frame(picture)))),
  };
}

function cpuSeconds(pid: unknown): number {
  const [user, system] = proc(pid, 'stat').split(' ').slice(13, 15).map(Number);
  return (user + system) / TICKS_PER_SECOND;
}

const films = await Promise.all(VISITORS.map(filmVisitor));
const terminal = startVeingraph('terminal', '--source', '-', '--db', db, '--on-match', 'echo "$VEINGRAPH_SUBJECT"');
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
await play(empty, (_, ms) => ms < 1000 * idle);
const [own, ffmpeg] = processes.map((pid, k) => (cpuSeconds(pid) - before[k]) / idle);
printTable([{ 'of a core, with nobody there': percent(own + ffmpeg), 'of which ffmpeg': percent(ffmpeg) }]);

const delays: Record<string, { ms: number }[]> = { 'after an empty scene': [], 'straight after another hand': [] };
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
  else Object.values(delays)[visit % 2].push({ ms: opening.at - steadyAt });
  if ((visit + 1) % Math.ceil(visits / 10) === 0) memory.push([`MB after ${visit + 1}`, megabytesOf(terminal.pid)]);
}
terminal.stdin.end();
await once(terminal, 'close');

const heading = `from a steady hand to the command, among ${enrolled.length}`;
printTable(Object.entries(delays).map(([kind, times]) => ({ [heading]: kind, median: timesOf(times) })));
printTable([{ 'visits that did not open': failures, ...Object.fromEntries(memory) }]);
