// The demo's synthetic hands, and the scratch gallery that holds them.
import sharp from 'sharp';
import type { Gallery } from '../../gallery/gallery.js';
import { withScratchGallery } from '../../gallery/scratch.js';
import { syntheticPng } from '../../research/synthetic/capture.js';
import type { RecogniserOptions } from '../../src/engine/types.js';
import type { DemoHand } from '../server/service.js';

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
    const [subject, reference] = [nameAt(index), await syntheticPng(hand, 0)];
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

export function withCast<T>(options: RecogniserOptions, job: (gallery: Gallery, cast: Cast) => Promise<T>): Promise<T> {
  return withScratchGallery(options, async (gallery) => job(gallery, await enrolCast(gallery)));
}
