import { mkdir, readdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { SubjectExport } from '../../../gallery/export.js';
import { OWNER_ONLY } from '../../../db/files.js';
import { sampleImage } from '../../../src/engine/sample.js';
import { encodeTemplate } from '../../../src/engine/template-codec.js';
import { InputError } from '../../../src/util/errors.js';

const OWNER_ONLY_FOLDER = 0o700;

/** Writes `subject.json`, and an image and the templates of each sample. No file's name comes from the subject's. */
export async function writeExport(data: SubjectExport, folder: string): Promise<string[]> {
  await mkdir(folder, { recursive: true, mode: OWNER_ONLY_FOLDER });
  if ((await readdir(folder)).length > 0) {
    throw new InputError(
      `${folder} is not empty, and an export must not be mixed with other files. Choose another --out.`,
    );
  }
  const files = new Map<string, Uint8Array | string>();
  const add = (name: string, content: Uint8Array | string): string => (files.set(name, content), name);
  const samples = data.samples.map(({ sample, templates, ...summary }) => ({
    ...summary,
    image: add(`sample-${summary.id}.jpg`, sampleImage(sample)),
    templates: templates.map((template) =>
      add(`sample-${summary.id}.${template.modelId}.template`, encodeTemplate(template)),
    ),
  }));
  add('subject.json', `${JSON.stringify({ ...data, samples }, null, 2)}\n`);
  for (const [name, content] of files)
    await writeFile(path.join(folder, name), content, { mode: OWNER_ONLY, flag: 'wx' });
  return [...files.keys()];
}
