import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll } from 'vitest';
import { packagePath } from '../../src/util/package.js';

const SHARED = packagePath('..', 'shared');

/** Real images are not part of the project. Tests that need them use `describe.skipIf(!hasRealData)`. */
export const hasRealData = existsSync(path.join(SHARED, 'data'));

export const sharedPath = (...parts) => path.join(SHARED, ...parts);

export const dataPath = (...parts) => sharedPath('data', ...parts);

/** Call at the top of a test file; returns a function that makes empty folders, removed after the file's tests. */
export function scratchFolders() {
  const root = mkdtempSync(path.join(tmpdir(), 'veingraph-test-'));
  afterAll(() => rmSync(root, { recursive: true, force: true }));
  return () => mkdtempSync(path.join(root, 'case-'));
}
