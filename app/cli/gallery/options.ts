import { availableParallelism } from 'node:os';
import { InvalidArgumentError, Option } from 'commander';
import type { GalleryPlace } from '../../../db/open-vault.js';
import { HANDS } from '../../../db/names.js';
import type { Gallery, GalleryOptions } from '../../../gallery/gallery.js';
import { command } from '../command.js';
import { note, oneLine } from '../output.js';

/** What `galleryOptions`, and `galleryModelOption` where a command has it, put among a command's options. */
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
  return new Option('--hand <side>', description).choices(HANDS);
}

/** It has no default, since the gallery remembers its model. */
export const galleryModelOption = new Option(
  '--model <name|path>',
  "a shipped model or a model file (default: the gallery's own)",
).env('VEINGRAPH_MODEL');

/** Parses an option that can be repeated. */
export function repeated(value: string, earlier: readonly string[] | false = []): string[] {
  return [...(earlier || []), value];
}

export function groupOption(description: string): Option {
  return new Option('--group <names>', `${description}; repeat it or use commas for several`).argParser(repeated);
}

export function noteEmptyGroups(groups: readonly string[]): void {
  for (const group of groups) note(oneLine(`Warning: the group "${group}" has no members, so it lets nobody in.`));
}

/** The groups that `groupOption` names, in the gallery's own spelling. */
export async function groupsOf(gallery: Gallery, typed: readonly string[] = []): Promise<string[]> {
  const { groups, empty } = await gallery.resolveGroups(typed);
  noteEmptyGroups(empty);
  return groups;
}

/** Parses a repeatable `key=value`. */
export function keyValues(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [key, value] = text.split(/=(.*)/s);
  if (value === undefined || key.trim() === '') throw new InvalidArgumentError('Give a name, "=" and its value.');
  return { ...earlier, [key.trim()]: value };
}

export const keyFileOption = new Option(
  '--key-file <file>',
  "the gallery's key (default: <db>.key, or the key in VEINGRAPH_KEY)",
).env('VEINGRAPH_KEY_FILE');

export const galleryOptions = [
  new Option('--db <file|url>', 'a SQLite file or a postgres:// address').default('veingraph.db').env('VEINGRAPH_DB'),
  keyFileOption,
];

/** A command that opens a gallery. */
export const galleryCommand: typeof command = (...about) => command(...about).with(galleryOptions);

export function galleryPlace({ db, keyFile }: GalleryFlags): GalleryPlace {
  return { db, keyFile: keyFile || undefined, key: process.env.VEINGRAPH_KEY || undefined, notify: note };
}

type Job<T> = (gallery: Gallery) => Promise<T>;

/** Opens the gallery that the flags name for one job, and closes it again. */
export async function withGalleryAs<T>(flags: GalleryFlags, how: Partial<GalleryOptions>, job: Job<T>): Promise<T> {
  const { openGallery } = await import('../../../gallery/gallery.js');
  const gallery = await openGallery({ ...galleryPlace(flags), model: flags.model || undefined, ...how });
  return job(gallery).finally(() => gallery.close());
}

export const withGallery = <T>(flags: GalleryFlags, job: Job<T>): Promise<T> => withGalleryAs(flags, {}, job);
