// The demo in its two forms: the main job from end to end, and the console to try by hand.
import sharp from 'sharp';
import type { Gallery } from '../../gallery/gallery.js';
import { withScratchGallery } from '../../gallery/scratch.js';
import { inspect } from '../../research/inspect/inspect.js';
import { syntheticPng } from '../../research/synthetic/capture.js';
import type { Identification } from '../../verify/identify.js';
import { createKey } from '../server/api-keys.js';
import type { DemoHand } from '../server/service.js';
import { DEFAULT_SETTINGS } from '../server/settings.js';

/** The generator's numbers of hands whose veins are plain to the eye. */
const ENROLLED = [1, 10, 3, 12, 13, 20];
const NEWCOMER = 16;
const IMPOSTOR = 19;

/** The gain that leaves a capture as dark as one made with the lamp off. */
const LAMP_OFF = 0.02;

export interface Cast {
  /** Each with the image that it was enrolled from. */
  readonly enrolled: readonly (DemoHand & { readonly reference: Uint8Array })[];
  readonly newcomer: DemoHand;
  readonly impostor: DemoHand;
  readonly unusable: DemoHand;
}

const nameAt = (index: number): string => `subject-${index + 1}`;

/** Every call gives another capture than those before, and than the enrolled capture 0. */
function camera(hand: number): () => Promise<Buffer> {
  let taken = 0;
  return () => syntheticPng(hand, ++taken);
}

async function unlit(): Promise<Buffer> {
  return sharp(await syntheticPng(IMPOSTOR, 0))
    .linear(LAMP_OFF)
    .png()
    .toBuffer();
}

async function enrolCast(gallery: Gallery): Promise<Cast> {
  const enrolled = [];
  for (const [index, hand] of ENROLLED.entries()) {
    const subject = nameAt(index);
    const reference = await syntheticPng(hand, 0);
    await gallery.enroll(subject, reference, { hand: hand % 2 ? 'right' : 'left', actor: 'demo' });
    enrolled.push({ id: subject, label: subject, subject, reference, capture: camera(hand) });
  }
  return {
    enrolled,
    newcomer: { id: 'new', label: 'A new hand', subject: nameAt(ENROLLED.length), capture: camera(NEWCOMER) },
    impostor: { id: 'impostor', label: 'An impostor', subject: nameAt(0), capture: camera(IMPOSTOR) },
    unusable: { id: 'unusable', label: 'An unusable capture', subject: nameAt(0), capture: unlit },
  };
}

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
  return withScratchGallery({ model }, async (gallery) => {
    const { enrolled, impostor } = await enrolCast(gallery);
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
  await withScratchGallery({ model, workers: settings.workers }, async (gallery) => {
    const { enrolled, ...others } = await enrolCast(gallery);
    const { key } = await createKey(gallery, 'admin', { label: 'demo', actor: 'demo' });
    const server = await startServer(gallery, settings, { demo: [...enrolled, ...Object.values(others)] });
    await visit(server.url, key).finally(() => server.close());
  });
}
