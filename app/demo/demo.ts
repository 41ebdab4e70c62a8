/** The main job from end to end, on synthetic hands and a gallery that is erased afterwards. */
import { randomBytes } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { inspect } from '../../research/inspect/inspect.js';
import { syntheticPng } from '../../research/synthetic/capture.js';
import type { Identification } from '../../verify/identify.js';
import { openGallery } from '../../gallery/gallery.js';

/** The numbers of synthetic hands. */
const ENROLLED = [1, 2, 3, 4, 5, 6, 7, 8];
const RETURNING = 4;
const STRANGER = 9;

export interface DemoResult {
  readonly enrolled: readonly string[];
  /** A later capture of `subject`. */
  readonly returning: Identification & { readonly subject: string };
  readonly stranger: Identification;
  readonly pictures: readonly string[];
}

const nameOf = (hand: number): string => `subject-${hand}`;

export async function runDemo({ out, model }: { out: string; model?: string }): Promise<DemoResult> {
  const folder = await mkdtemp(path.join(tmpdir(), 'veingraph-demo-'));
  try {
    const gallery = await openGallery({
      db: path.join(folder, 'demo.db'),
      key: randomBytes(32).toString('hex'),
      create: true,
      model,
    });
    try {
      for (const hand of ENROLLED) await gallery.enroll(nameOf(hand), await syntheticPng(hand, 0));
      const later = await syntheticPng(RETURNING, 1);
      return {
        enrolled: ENROLLED.map(nameOf),
        returning: { subject: nameOf(RETURNING), ...(await gallery.identify(later)) },
        stranger: await gallery.identify(await syntheticPng(STRANGER, 0)),
        pictures: (await inspect([await syntheticPng(RETURNING, 0), later], { out, model })).pictures,
      };
    } finally {
      await gallery.close();
    }
  } finally {
    await rm(folder, { recursive: true });
  }
}
