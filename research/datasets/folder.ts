import path from 'node:path';
import { glob } from 'tinyglobby';
import { InputError } from '../../src/util/errors.js';
import { naturalOrder } from './labels.js';
import { givenLayout, type Layout, loadLayout, shippedLayouts } from './layout.js';
import type { Dataset, DatasetOptions, DatasetRow, LeftOut } from './types.js';

export const IMAGE_NAME = /\.(bmp|png|pgm|tiff?|jpe?g|webp)$/i;

/** What operating systems, archivers and file servers leave behind, some of it named like images. */
const SYSTEM_FILE = /(^|\/)(\.|__MACOSX\/|@eaDir\/|\$RECYCLE\.BIN\/|(thumbs\.db|desktop\.ini)$)/i;

/** Fits almost any tree, so it is chosen last. */
const GENERAL_LAYOUT = 'subject-folders';

/** Top folders that sort images by something other than the person. */
const NOT_A_PERSON =
  /^(images?|imgs?|data(set)?|raw|left|right|train(ing)?|test|val(idation)?|gallery|probes?|references?|(session|db)[ _-]?\d+)\//i;

export class UnknownLayoutError extends InputError {}

async function recogniseLayout(folder: string, images: readonly string[]): Promise<Layout> {
  const names = [...shippedLayouts().filter((name) => name !== GENERAL_LAYOUT), GENERAL_LAYOUT];
  const layouts = await Promise.all(names.map(loadLayout));
  const layout = layouts.find(({ fits }) => 2 * images.filter(fits).length > images.length);
  const doubtful = layout?.name === GENERAL_LAYOUT ? images.find((key) => NOT_A_PERSON.test(key)) : undefined;
  if (layout && !doubtful) return layout;
  throw new UnknownLayoutError(
    `${folder}: cannot tell whose hand ${doubtful ?? images[0]} shows. ` +
      `Give --layout (${names.join(', ')}), a --pattern such as '(?<subject>[^_/]+)_\\d+\\.', or a manifest.`,
  );
}

function strayReason(key: string): string | null {
  if (SYSTEM_FILE.test(key)) return 'a hidden or system file';
  return IMAGE_NAME.test(key) ? null : 'not an image';
}

async function listFiles(folder: string): Promise<string[]> {
  return (await glob('**', { cwd: path.resolve(folder), dot: true })).sort(naturalOrder);
}

export async function listImages(folder: string): Promise<string[]> {
  return (await listFiles(folder)).filter((key) => strayReason(key) === null);
}

export async function readFolder(folder: string, options: DatasetOptions): Promise<Dataset> {
  const keys = await listFiles(folder);
  const images = keys.filter((key) => strayReason(key) === null);
  if (images.length === 0) throw new InputError(`${folder} holds no BMP, PNG, PGM, TIFF, JPEG or WebP images.`);
  const layout = (await givenLayout(options)) ?? (await recogniseLayout(folder, images));
  const described = layout.name === 'pattern' ? 'the pattern' : `the layout ${layout.name}`;
  if (!images.some(layout.fits)) throw new InputError(`${folder}: no image fits ${described}; one is ${images[0]}.`);

  const rows: DatasetRow[] = [];
  const leftOut: LeftOut[] = [];
  for (const key of keys) {
    const reason = strayReason(key) ?? (layout.fits(key) ? null : `the name does not fit ${described}`);
    try {
      if (reason === null) rows.push({ key, path: path.resolve(folder, key), ...layout.label(key), line: null });
      else leftOut.push({ key, line: null, reason, bad: false });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      leftOut.push({ key, line: null, reason: error.message, bad: true });
    }
  }
  return { source: folder, layout: layout.name, rows, leftOut };
}
