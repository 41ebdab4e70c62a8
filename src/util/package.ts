import { createRequire } from 'node:module';
import path from 'node:path';

const require = createRequire(import.meta.url);

export const VERSION = (require('veingraph/package.json') as { version: string }).version;

/** A path inside this package, the same whether the caller runs from `dist/` or from the source. */
export function packagePath(...parts: string[]): string {
  return path.join(path.dirname(require.resolve('veingraph/package.json')), ...parts);
}
