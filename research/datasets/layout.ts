import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { decode } from 'whatwg-encoding';
import { z } from 'zod';
import { InputError, messageOf } from '../../src/util/errors.js';
import { readLimited } from '../../src/util/files.js';
import { packagePath } from '../../src/util/package.js';
import { LABELS, type Labels, readLabels } from './labels.js';
import type { DatasetOptions } from './types.js';

const LAYOUTS = packagePath('configs', 'layouts');

/** A layout is a few lines. */
const MAX_LAYOUT_BYTES = 2 ** 20;

const layoutSchema = z.strictObject({
  description: z.string().optional(),
  pattern: z.string(),
  subjectPrefix: z.string().default(''),
  conditions: z.record(z.string(), z.string()).default({}),
});

/** Reads labels from the path of a file inside a dataset's folder. */
export interface Layout {
  readonly name: string;
  fits(key: string): boolean;
  label(key: string): Labels;
}

function compile(name: string, pattern: string): RegExp {
  // Python spells a named group (?P<name>…), and researchers bring their patterns from there.
  const source = pattern.replaceAll('(?P<', '(?<');
  let expression: RegExp;
  try {
    // Unicode mode refuses harmless escapes such as \_, so it is on only where \p needs it.
    expression = new RegExp(source, /\\p\{/i.test(source) ? 'iu' : 'i');
  } catch (error) {
    throw new InputError(`${name}: ${messageOf(error)}.`);
  }
  const groups = Object.keys(new RegExp(`${source}|`, expression.flags).exec('')?.groups ?? {});
  const unknown = groups.find((group) => !(LABELS as readonly string[]).includes(group));
  if (unknown) throw new InputError(`${name}: the group "${unknown}" is none of ${LABELS.join(', ')}.`);
  if (!groups.includes('subject')) throw new InputError(`${name} needs a group such as (?<subject>[^_/]+).`);
  return expression;
}

function makeLayout(name: string, { pattern, subjectPrefix, conditions }: z.output<typeof layoutSchema>): Layout {
  const expression = compile(name, pattern);
  const renamed = new Map(Object.entries(conditions).map(([from, to]) => [from.toLowerCase(), to.toLowerCase()]));
  return {
    name,
    fits: (key) => expression.test(key),
    label(key) {
      const { subject, condition, ...others } = readLabels(expression.exec(key)?.groups ?? {});
      return { subject: subjectPrefix + subject, ...others, condition: renamed.get(condition ?? '') ?? condition };
    },
  };
}

export function shippedLayouts(): string[] {
  return readdirSync(LAYOUTS).map((file) => path.basename(file, '.json'));
}

export async function loadLayout(name: string): Promise<Layout> {
  const shipped = shippedLayouts();
  const file = shipped.includes(name) ? path.join(LAYOUTS, `${name}.json`) : name;
  if (!existsSync(file)) throw new InputError(`The layout "${name}" is no file and none of ${shipped.join(', ')}.`);
  const bytes = await readLimited(file, MAX_LAYOUT_BYTES);
  let definition: z.output<typeof layoutSchema>;
  try {
    definition = layoutSchema.parse(JSON.parse(decode(bytes, 'UTF-8')));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw new InputError(`${name} is not a layout: ${cause}`);
  }
  return makeLayout(name, definition);
}

/** Null where the options name none. */
export async function givenLayout({ pattern, layout }: DatasetOptions): Promise<Layout | null> {
  if (pattern !== undefined) return makeLayout('pattern', layoutSchema.parse({ pattern }));
  return layout === undefined ? null : loadLayout(layout);
}
