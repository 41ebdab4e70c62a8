import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { readDataset } from '../../../research/datasets/dataset.js';
import { describeDataset } from '../../../research/datasets/summary.js';
import { scratchFolders } from '../../support/data.js';
import { writeTree } from '../../support/scores.js';

const scratch = scratchFolders();
const read = (files, options) => readDataset(writeTree(scratch(), files), options);
const labels = ({ rows }) => rows.map(({ subject, hand, session, condition }) => [subject, hand, session, condition]);

describe('a folder', () => {
  it("is recognised by Bosphorus's names, among strays", async () => {
    const images = ['left/p32/p32_left_ice_3.bmp', 'left/p4/P4_LEFT_NORM_1.BMP', 'p5/p5_left_act_2.bmp'];
    const strays = [
      'left/Thumbs.db',
      'left/p32/._p32_left_ice_3.bmp',
      '__MACOSX/p4_left_bag_1.bmp',
      'a.txt',
      'logo.png',
    ];
    const dataset = await read([...images, ...strays]);
    expect(labels(dataset)).toEqual([
      ['p4', 'left', null, 'normal'],
      ['p32', 'left', null, 'ice'],
      ['p5', 'left', null, 'activity'],
    ]);
    expect(dataset.leftOut.map(({ key }) => key).sort()).toEqual(strays.sort());
    const description = describeDataset(dataset);
    expect(description).toContain('(bosphorus): 3 images, 3 people, 3 hands, 3 conditions');
    expect(description).toContain('left/Thumbs.db: a hidden or system file');
    expect(description).toContain('a.txt: not an image');
    expect(description).toContain('logo.png: the name does not fit the layout bosphorus');
  });

  it("is recognised by Wilches's names", async () => {
    expect(labels(await read(['Database1/person_001_db1_L1.tif', 'Database2/person_001_db2_R3.TIF']))).toEqual([
      ['p001', 'left', '1', null],
      ['p001', 'right', '2', null],
    ]);
  });

  it.each([
    ['a/1.png', ['a', null, null, null]],
    ['a/left/1.png', ['a', 'left', null, null]],
    ['a/Session 2/R1.JPG', ['a', 'right', '2', null]],
    ['a/img_right_hand.png', ['a', 'right', null, null]],
    ['a/LeftHand/bright.png', ['a', 'left', null, null]],
    ['l (1)/bright-colour.webp', ['l (1)', null, null, null]],
  ])('with one folder per subject reads %s', async (key, expected) => {
    expect(labels(await read([key]))).toEqual([expected]);
  });

  it.each([[['a_1.png', 'b_1.png']], [['images/a_1.png', 'images/b_1.png']], [['train/a/1.png', 'test/b/1.png']]])(
    'is not guessed at where its top folders are no people: %j',
    async (files) => {
      await expect(read(files)).rejects.toThrow(/cannot tell whose hand .* Give --layout/);
    },
  );

  it("follows the user's pattern, also in Python's spelling", async () => {
    const dataset = await read(['x/17-L-Cold.png', 'x/18-up-warm.png'], {
      pattern: '(?P<subject>\\d+)\\-(?<hand>\\w+)-(?<condition>\\w+)',
    });
    expect(labels(dataset)).toEqual([['17', 'left', null, 'cold']]);
    expect(dataset.leftOut).toMatchObject([{ key: 'x/18-up-warm.png', bad: true }]);
  });

  it("follows the user's layout file", async () => {
    const definition = {
      pattern: '(?<subject>\\d+)(?<condition>[a-z])',
      subjectPrefix: 's',
      conditions: { N: 'Normal' },
    };
    const layouts = writeTree(scratch(), {
      'good.json': `\uFEFF${JSON.stringify(definition)}`,
      'bad.json': '{"patern":""}',
    });
    expect(labels(await read(['7n.png'], { layout: path.join(layouts, 'good.json') }))).toEqual([
      ['s7', null, null, 'normal'],
    ]);
    await expect(read(['7n.png'], { layout: path.join(layouts, 'bad.json') })).rejects.toThrow(
      /bad\.json is not a layout.*patern/s,
    );
  });

  it.each([
    [{ pattern: '(' }, /pattern: Invalid regular expression/],
    [{ pattern: '\\d+' }, /needs a group such as/],
    [{ pattern: '(?<subject>a)(?<side>.)' }, /the group "side" is none of/],
    [{ pattern: '(?<subject>z)' }, /no image fits the pattern; one is a\/1\.png/],
    [{ layout: 'bosporus' }, /none of bosphorus, subject-folders, wilches/],
  ])('refuses %j', async (options, cause) => {
    await expect(read(['a/1.png'], options)).rejects.toThrow(cause);
  });

  it('is refused without images', async () => {
    await expect(read(['a/notes.txt'])).rejects.toThrow(/holds no BMP/);
  });
});
