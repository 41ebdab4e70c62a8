import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { readPairList } from '../../../research/datasets/pair-list.js';
import { scratchFolders } from '../../support/data.js';
import { writeTree } from '../../support/scores.js';

const scratch = scratchFolders();

async function read(content, folder) {
  const here = writeTree(scratch(), { 'pairs.txt': content, 'a.png': '', 'b.png': '', 'c.png': '' });
  const { references, probes, referencesOf } = (await readPairList(path.join(here, 'pairs.txt'), folder)).pairing;
  return probes.flatMap((probe, at) => referencesOf(at).map((reference) => [probe, references[reference]]));
}

describe('a pair list', () => {
  it.each([
    'a.png,b.png,1\na.png,c.png,0',
    'img1;img2;label\r\na.png;b.png;TRUE\r\n\r\na.png;c.png;FALSE\r\n',
    '1 a.png  b.png\n-1 a.png c.png\n',
    '# fold 1\na.png\tb.png\tsame\na.png\tc.png\tdifferent\n',
    'row,x,y,same/different\n7,a.png,b.png,1.0\n8,a.png,c.png,0.0',
    'x,y,impostor?\na.png,b.png,genuine\na.png,c.png,impostor',
  ])('is read as %j', async (content) => {
    const pairs = await read(content);
    expect(pairs.map(([a, b]) => [a.key, b.key, a.subject === b.subject])).toEqual([
      ['a.png', 'b.png', true],
      ['a.png', 'c.png', false],
    ]);
  });

  it.each([
    ['a.png,b.png,maybe\na.png,c.png,0', /line 1: there is no flag/],
    ['a.png,,1\na.png,c.png,0', /line 1: a row needs two image paths/],
    ['a.pgm,,1\na.png,c.png,0', /line 1: a row needs two image paths/],
    ['a.png,b.png,1\na.png,gone.png,0', /line 2: there is no file .*gone\.png/],
    ['a.png,b.png,1\nb.png,c.png,1\na.png,c.png,0', /line 3: flagged different, but other rows/],
    ['a.png,b.png,1,0\na.png,c.png,0,1', /more than one column could be the flag/],
    ['x,y,is_different\na.png,b.png,0\na.png,c.png,1', /1 could mean either/],
    ['x,y,same\n', /has no row with two image paths/],
  ])('is refused as %j', async (content, cause) => {
    await expect(read(content)).rejects.toThrow(cause);
  });

  it("finds its files in a folder with or without left/, and takes the folder's labels where they agree", async () => {
    const folder = writeTree(scratch(), [
      'left/p1/p1_left_ice_1.bmp',
      'left/p1/p1_left_norm_1.bmp',
      'p2/p2_left_bag_1.BMP',
    ]);
    const list = (flag) =>
      `p1/p1_left_ice_1.bmp p1/p1_left_norm_1.bmp 1\np1/p1_left_ice_1.bmp left/p2/p2_left_bag_1.bmp ${flag}`;
    const labels = async (flag) =>
      (await read(list(flag), folder)).map(([, { subject, condition }]) => `${subject} ${condition}`);
    expect(await labels(0)).toEqual(['p1 normal', 'p2 bag']);
    expect(await labels(1)).toEqual(['group-1 null', 'group-1 null']);
  });
});
