import { readFileSync, truncateSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { readDataset, refuseBadRows } from '../../../research/datasets/dataset.js';
import { MAX_LIST_BYTES, writeManifest } from '../../../research/datasets/manifest.js';
import { scratchFolders } from '../../support/data.js';
import { writeTree } from '../../support/scores.js';

const scratch = scratchFolders();

function manifest(content) {
  const folder = writeTree(scratch(), { 'list.csv': content, 'in/a 1.png': '', 'in/b.png': '' });
  return path.join(folder, 'list.csv');
}

const CLEAN = 'path,subject,hand,session\nin/a 1.png,Zoë,left,1\nin/b.png,007,right,2\n';

describe('a manifest', () => {
  it.each([
    ['clean', CLEAN],
    ['with a byte-order mark and CRLF', `\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`],
    ['with old Mac line ends', CLEAN.replaceAll('\n', '\r')],
    ['with mixed line ends', CLEAN.replace('\n', '\r\n')],
    ['with semicolons', `sep=;\n${CLEAN.replaceAll(',', ';')}`],
    ['as UTF-16 with tabs', Buffer.from(`\uFEFF${CLEAN.replaceAll(',', '\t')}`, 'utf16le')],
    ['under a title, with empty rows', `Hands, spring\n,,,\n${CLEAN}\n,,,\n# checked\n`],
    ['in another order and case', 'Session, HAND ,Note,Subject,Path\n1.0,L,x,Zoë,in/a 1.png\n02,Right,,007,in/b.png'],
    ['with Windows paths and decomposed accents', CLEAN.replaceAll('/', '\\').normalize('NFD')],
  ])('is read %s', async (_, content) => {
    const file = manifest(content);
    const { rows, leftOut } = await readDataset(file);
    expect(leftOut).toEqual([]);
    expect(rows).toMatchObject([
      { path: path.join(file, '../in/a 1.png'), subject: 'Zoë', hand: 'left', session: '1' },
      { path: path.join(file, '../in/b.png'), subject: '007', hand: 'right', session: '2' },
    ]);
  });

  it('gives each bad row its line, and goes on', async () => {
    const rows = [
      'Title',
      '',
      'path,subject,hand',
      'in/b.png,"two\nlines",',
      'gone.png,a,',
      'in/b.png,,',
      'in/b.png,a,up',
    ];
    const dataset = await readDataset(manifest([...rows, 'in/b.png,a,,b', 'in/b.png,a,', './in/b.png,a,'].join('\n')));
    expect(dataset.rows.map(({ line }) => line)).toEqual([4, 10]);
    expect(dataset.leftOut.map(({ line, reason, bad }) => [line, reason, bad])).toEqual([
      [6, expect.stringContaining('there is no file'), true],
      [7, 'the subject is empty', true],
      [8, 'the hand is "up", not left or right', true],
      [9, expect.stringContaining('more cells than the header'), true],
      [11, 'repeats line 10', false],
    ]);
    expect(() => refuseBadRows(dataset)).toThrow(/list\.csv has 4 bad rows:\n {2}line 6, gone\.png/);
  });

  it('counts lines and keeps letters whole across the chunks of a long file', async () => {
    const rows = Array.from({ length: 9000 }, (_, n) => `in/b.png,"手の甲, ${n}"`);
    const dataset = await readDataset(manifest(['path,subject', ...rows].join('\r\n')));
    expect(dataset.rows.map(({ subject, line }) => `${subject} ${line}`)).toEqual(
      rows.map((_, n) => `手の甲, ${n} ${n + 2}`),
    );
  });

  it.each([
    ['', /has no header with the columns path and subject/],
    ['file,subject\nin/b.png,a', /has no header/],
    ['path,subject\n', /lists no images/],
    ['path,subject,Subject\nin/b.png,a,b', /line 1: there are two columns named subject/],
    ['path,subject\nin/b.png,"a\nin/b.png,b\n', /line 2: a quote/],
    [`path,subject\nin/b.png,"${'a\n'.repeat(200_000)}`, /line 2: a quote/],
    [Buffer.from(CLEAN, 'latin1'), /not UTF-8 text/],
  ])('is refused with the cause (%#)', async (content, cause) => {
    await expect(readDataset(manifest(content))).rejects.toThrow(cause);
  });

  it('is refused when missing or too large', async () => {
    const file = manifest(CLEAN);
    await expect(readDataset(`${file}.gone`)).rejects.toThrow(/does not exist/);
    truncateSync(file, MAX_LIST_BYTES + 1);
    await expect(readDataset(file)).rejects.toThrow(/larger than the limit of 256 MB/);
  });

  it('is written so that it reads back, and no cell is a formula', async () => {
    const file = manifest('');
    const subjects = ['=1+1', "'=1+1", "'t Hooft", '@a', '-1', 'a,"b"'];
    await writeManifest(
      file,
      subjects.map((subject) => ({ path: path.join(file, '../in/b.png'), subject, hand: 'left' })),
    );
    expect((await readDataset(file)).rows.map(({ key, subject }) => [key, subject])).toEqual(
      subjects.map((subject) => ['in/b.png', subject]),
    );
    expect(readFileSync(file, 'utf8')).not.toMatch(/,"?[=@-]/);
  });
});

describe('a sheet with its own headings', () => {
  const sheet = (text) => path.join(writeTree(scratch(), { 'a.png': '', 'staff.csv': text }), 'staff.csv');
  const columns = { path: 'Picture', subject: 'Employee No' };

  it('is read by them, and keeps its other columns', async () => {
    const { rows, otherColumns } = await readDataset(sheet('employee no;Team;picture;hand\n17;North;a.png;L'), {
      columns,
    });
    expect(rows).toMatchObject([{ key: 'a.png', subject: '17', hand: 'left', others: { Team: 'North' } }]);
    expect(otherColumns).toEqual(['Team']);
  });

  it.each([
    ['path,subject\na.png,17', { columns }, /no header with the columns Picture and Employee No/],
    ['path,subject\na.png,17', { columns: { hand: 'Side' } }, /line 1: there is no column named "Side"/],
    ['path,subject\na.png,17', { colums: {} }, /there is no option "colums"/],
    ['PK\u0003\u0004\u0000', {}, /is a workbook.*save it as "CSV UTF-8"/],
  ])('is refused as %j with %j', async (text, options, cause) => {
    await expect(readDataset(sheet(text), options)).rejects.toThrow(cause);
  });
});
