// `terminal --aim`: the measures, live, and a gallery for the check of mirroring and stretch if there is one.
import { clearScreenDown, cursorTo } from 'node:readline';
import { NoGalleryError } from '../../../db/errors.js';
import { openRecogniser } from '../../../src/engine/open.js';
import * as results from '../../server/schemas/results.js';
import { aimLines, aimOf } from '../../shared/aim.js';
import { type AimOptions, runAim } from '../../terminal/aim.js';
import { formOf, parsed, type ServerClient } from '../../terminal/server-client.js';
import { within } from '../../terminal/time.js';
import type { Source } from '../../terminal/video/source.js';
import { ACTOR, withGalleryAs } from '../gallery/options.js';
import { print } from '../output.js';
import type { TerminalFlags } from './terminal.js';

/** Where lines cannot be drawn over, they are repeated this seldom, unless the advice changes. */
const REPEAT_MS = 1000;

/** A check is ten searches. */
const CHECK_MS = 30_000;

/** A second thread, so that the measures stay live during a check. */
const ENGINE = { workers: 2 };

function screenFor(flags: TerminalFlags): AimOptions['show'] {
  const isLive = process.stdout.isTTY && !flags.json;
  let last = { at: -Infinity, gist: '' };
  return (sight, { geometry = null, words }) => {
    const { next } = aimOf(sight);
    const gist = `${next} ${words}`;
    if (!isLive && gist === last.gist && performance.now() - last.at < REPEAT_MS) return;
    last = { at: performance.now(), gist };
    if (isLive) {
      cursorTo(process.stdout, 0, 0);
      clearScreenDown(process.stdout);
    }
    const { measures, quality } = sight;
    print(flags, { measures, quality, next, geometry }, [...aimLines(sight), words, '']);
  };
}

function askServer(server: ServerClient): AimOptions['checkGeometry'] {
  return async (frame, stop) => {
    const form = await formOf([frame]);
    const reply = await within(CHECK_MS, (signal) => server.post('v1/aim', form, signal), stop);
    if (reply.status === 403) throw new Error('To check for mirroring and stretch, give an admin key for this run.');
    return parsed(results.geometry, reply);
  };
}

export async function aim(
  flags: TerminalFlags,
  source: Source,
  server: ServerClient | undefined,
  stop: AbortSignal,
): Promise<void> {
  const show = screenFor(flags);
  async function withOwnEngine(checkGeometry: AimOptions['checkGeometry']): Promise<void> {
    const recogniser = await openRecogniser({ workers: 1, model: flags.model || undefined });
    await runAim({ source, show, recogniser, checkGeometry }, stop).finally(() => recogniser.close());
  }
  if (server) return withOwnEngine(askServer(server));
  await withGalleryAs(flags, ENGINE, async (gallery) => {
    const checkGeometry: AimOptions['checkGeometry'] = (frame) => gallery.checkGeometry(frame, { actor: ACTOR });
    await runAim({ source, show, recogniser: await gallery.recogniser(), checkGeometry }, stop);
  }).catch((error: unknown) => {
    if (!(error instanceof NoGalleryError)) throw error;
    // A camera is often set up before anyone is enrolled.
    return withOwnEngine(() => Promise.reject(new Error(`${error.message} Mirroring and stretch need one.`)));
  });
}
