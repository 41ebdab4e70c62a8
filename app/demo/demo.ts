// The demo in its two forms: the main job from end to end, and the console to try by hand.
import { inspect } from '../../research/inspect/inspect.js';
import type { Identification } from '../../verify/identify.js';
import { createKey } from '../server/api-keys.js';
import { DEFAULT_SETTINGS } from '../server/settings.js';
import { withCast } from './cast.js';

/** Trying impostors is the point of the demo, so it never locks anyone out. */
const NO_LIMITS = { subjectFailures: Infinity, keyFailures: Infinity, keyUnusable: Infinity };

export interface DemoResult {
  readonly enrolled: readonly string[];
  /** A later capture of `subject`. */
  readonly returning: Identification & { readonly subject: string };
  readonly stranger: Identification;
  readonly pictures: readonly string[];
}

export function runDemo({ out, model }: { out: string; model?: string }): Promise<DemoResult> {
  return withCast({ model }, async (gallery, { enrolled, impostor }) => {
    const { subject, reference, capture } = enrolled[1];
    const later = await capture();
    return {
      enrolled: enrolled.map((hand) => hand.subject),
      returning: { subject, ...(await gallery.identify(later)) },
      stranger: await gallery.identify(await impostor.capture()),
      pictures: (await inspect([reference, later], { out, model })).pictures,
    };
  });
}

/** Serves the console on loopback for as long as `visit` takes. */
export async function serveDemo(
  { port, model }: { port: number; model?: string },
  visit: (url: string, key: string) => Promise<void>,
): Promise<void> {
  const { startServer } = await import('../server/server.js');
  const settings = { ...DEFAULT_SETTINGS, ...NO_LIMITS, port, workers: 1, logLevel: 'error' } as const;
  await withCast({ model, workers: settings.workers }, async (gallery, { enrolled, ...others }) => {
    const { key } = await createKey(gallery, 'admin', { label: 'demo', actor: 'demo' });
    const server = await startServer(gallery, settings, { demo: [...enrolled, ...Object.values(others)] });
    await visit(server.url, key).finally(() => server.close());
  });
}
