import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { evaluate } from '../../../research/evaluation/evaluate.js';
import { scratchFolders } from '../../support/data.js';
import { writeTree } from '../../support/scores.js';

const scratch = scratchFolders();

// No image is opened, so the files are empty.
const folder = writeTree(scratch(), {
  '1-1.png': '',
  '1-2.png': '',
  'references.csv': 'path,subject,hand\n1-1.png,subject-1,left',
  'probes.csv': 'path,subject,hand\n1-2.png,subject-1,left\n1-1.png,subject-2,left',
});
const manifests = { references: path.join(folder, 'references.csv'), probes: path.join(folder, 'probes.csv') };
const run = (options) => evaluate({ out: path.join(scratch(), 'out'), ...options });

describe('the options of evaluate', () => {
  it('refuses a doubtful experiment before any work', async () => {
    const probes = (row) =>
      path.join(writeTree(scratch(), { 'm.csv': `path,subject,hand\n${folder}/${row}` }), 'm.csv');
    const { references } = manifests;
    await expect(run({ references })).rejects.toThrow(/--references with --probes/);
    await expect(run({ ...manifests, protocol: 'all-pairs' })).rejects.toThrow(/Give one of these/);
    await expect(run({ references, probes: probes('gone.png,a,') })).rejects.toThrow(/has a bad row:\n {2}line 2/);
    await expect(run({ references, probes: probes('1-2.png,subject-1,') })).rejects.toThrow(
      /has no hand, but other images/,
    );
    await expect(run({ ...manifests, repeats: 3 })).rejects.toThrow(/--repeats needs a random split/);
    await expect(run({ ...manifests, frames: 3 })).rejects.toThrow(/No hand has 3 or more probe images/);
    await expect(run({ ...manifests, methods: ['full'] })).rejects.toThrow(/there is no option "methods"/);
    await expect(run({ ...manifests, method: ['full', 'best'] })).rejects.toThrow(/method.1: expected one of/);
    await expect(run({ ...manifests, seed: '7' })).rejects.toThrow(/seed: expected number/);
    await expect(run({ ...manifests, out: references })).rejects.toThrow(/Cannot write to the folder/);
  });
});
