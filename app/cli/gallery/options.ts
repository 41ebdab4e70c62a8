import { availableParallelism } from 'node:os';
import { type Command, Option } from 'commander';
import type { Gallery, GalleryOptions } from '../../../gallery/gallery.js';
import { note } from '../output.js';

/** What `addGalleryOptions`, and `modelOption` where a command has it, put among a command's options. */
export interface GalleryFlags {
  readonly db: string;
  readonly keyFile?: string;
  readonly model?: string;
  readonly json?: boolean;
}

/** What the audit trail names as the actor of a command. */
export const ACTOR = 'cli';

/** A worker loads its own model, which pays only from about this many images. */
const IMAGES_WORTH_WORKERS = 16;

export function workersFor(images: number): number {
  return images < IMAGES_WORTH_WORKERS ? 0 : availableParallelism();
}

export function handOption(description: string): Option {
  return new Option('--hand <side>', description).choices(['left', 'right']);
}

export function keyFileOption(): Option {
  return new Option('--key-file <file>', "the gallery's key (default: <db>.key, or the key in VEINGRAPH_KEY)").env(
    'VEINGRAPH_KEY_FILE',
  );
}

export function addGalleryOptions(command: Command): Command {
  return command
    .addOption(
      new Option('--db <file|url>', 'a SQLite file or a postgres:// address')
        .default('veingraph.db')
        .env('VEINGRAPH_DB'),
    )
    .addOption(keyFileOption());
}

export function galleryOptions({ db, keyFile, model }: GalleryFlags): GalleryOptions {
  return {
    db,
    keyFile: keyFile || undefined,
    key: process.env.VEINGRAPH_KEY || undefined,
    model,
    notify: note,
  };
}

async function openFromFlags(flags: GalleryFlags, more: Partial<GalleryOptions> = {}): Promise<Gallery> {
  const { openGallery } = await import('../../../gallery/gallery.js');
  return openGallery({ ...galleryOptions(flags), ...more });
}

/** Opens the gallery that the flags name for one job, and closes it again. */
export async function withGallery<T>(
  flags: GalleryFlags,
  job: (gallery: Gallery) => Promise<T>,
  more?: Partial<GalleryOptions>,
): Promise<T> {
  const gallery = await openFromFlags(flags, more);
  try {
    return await job(gallery);
  } finally {
    await gallery.close();
  }
}
