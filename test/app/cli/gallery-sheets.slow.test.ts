import { writeFileSync } from 'node:fs';
import path from 'node:path';
import sharp from 'sharp';
import { beforeAll, expect, test } from 'vitest';
import { intact } from '../../../app/cli/gallery/sheet-cells.js';
import { veingraph } from '../../support/cli.js';
import { scratchFolders } from '../../support/data.js';
import { hand } from '../../support/service.js';

// One gallery, which the tests take through its life in order.
const cwd = scratchFolders()();
const run = (line) =>
  veingraph([...line.split(' '), '--json'], { cwd, env: { ...process.env, TZ: 'America/New_York' } });
const write = (name, ...lines) => writeFileSync(path.join(cwd, name), lines.join('\r\n'));
const list = async () => (await run('list')).json();

beforeAll(async () => {
  for (const number of [1, 2, 3, 4]) writeFileSync(path.join(cwd, `${number}.png`), await hand(number));
});

test('what a spreadsheet leaves of a broken cell is refused, and a real name is not', () => {
  for (const cell of ['#N/A', '#REF!', '#DIV/0!', '#NAME?', '#NV', '#WERT!', '#¡VALOR!', '#Н/Д', '#####', 'Err:502'])
    expect(() => intact('Name', cell), cell).toThrow(/formula/);
  for (const cell of ['1,23E+11', '1.23457E+11', '1e+15']) expect(() => intact('Name', cell), cell).toThrow(/rounded/);
  for (const cell of ['#17', '#A17', '123456789012', '1E5', 'N/A Smith']) expect(intact('Name', cell)).toBe(cell);
});

test("enrols a sheet's groups, end dates and suspensions, whichever of a person's rows has them", async () => {
  write(
    'staff.csv',
    'Subject and group list',
    'path;subject;Groups;Last;Suspended',
    '1.png;ann;lab, staff;9999-12-31;no',
    'missing.png;bob;Lab;;yes',
    '2.png;bob;;;',
    '3.png;#N/A;;;',
    '3.png;1,23E+11;;;',
    '3.png;cyd;;;',
    '4.png;cyd;;31/12/2030;',
    '3.png;dee;;;yes',
    '4.png;dee;;;no',
  );
  const asDetail = await run('enroll --from staff.csv --detail-column suspended');
  expect([asDetail.code, asDetail.stderr]).toEqual([2, expect.stringContaining('applied without it')]);
  const { refused } = (await run('enroll --from staff.csv --column until=last')).json();
  const causes = ['no file', 'formula', 'rounded', 'line 9', 'YYYY-MM-DD', 'disagree', 'disagree'];
  expect(refused.map(({ error }) => error)).toEqual(causes.map((cause) => expect.stringContaining(cause)));
  expect(await list()).toMatchObject([
    { subject: 'ann', groups: ['lab', 'staff'], until: '9999-12-31T23:59:59.999Z' },
    { subject: 'bob', groups: ['lab'], status: 'suspended' },
  ]);
  expect((await run('identify 1.png 2.png --group LAB')).lines()).toMatchObject([{ match: 'ann' }, { match: null }]);
});

test("asks before it gives a name's access to another hand", async () => {
  const enrol = (more) => run(`enroll ann 3.png --hand right --group roof --until 2090-06-30${more}`);
  expect((await enrol('')).json().refused).toMatchObject([{ reason: 'second-hand' }]);
  expect((await enrol(' --second-hand')).code).toBe(0);
  expect((await list())[1]).toMatchObject({ groups: ['lab', 'roof', 'staff'], until: '2090-07-01T03:59:59.999Z' });
});

test('updates from a sheet what a dry run has shown', async () => {
  write(
    'changes.csv',
    'Name and group list',
    'Name,group,until,suspended,Team',
    'ann,none,,,Optics',
    'bob,,,no,',
    'bob,,,,',
    'eve,,,yes,',
  );
  const update = (more) => run(`update --from changes.csv --column subject=name --detail-column Team${more}`);
  const before = await list();
  const planned = (await update(' --dry-run')).json();
  expect(planned).toMatchObject({
    changed: [
      {
        subject: 'ann',
        changes: [
          { name: 'Team', to: 'Optics' },
          { field: 'groups', to: [] },
        ],
      },
      { subject: 'bob', changes: [{ field: 'suspended', to: false }] },
    ],
    refused: [{ line: 6, subject: 'eve' }],
  });
  expect(await list()).toEqual(before);
  const done = await update('');
  expect([done.code, done.json()]).toEqual([2, { ...planned, dryRun: false }]);
  expect((await list()).map(({ groups, status }) => [groups, status])).toEqual([
    [undefined, undefined],
    [undefined, undefined],
    [['lab'], undefined],
  ]);
  expect((await run('audit --outcome match --detail team')).json()).toMatchObject([{ details: { team: 'Optics' } }]);
});

test('refuses a cell that contradicts an option, and takes one that agrees', async () => {
  const header = 'subject,suspended,until,starts,group,Team';
  const cells = ['no,,,,', ',2031-01-01,,,', ',none,,,', ',,2020-01-02,,', ',,,roof,', ',,,,none'];
  write('leavers.csv', header, ...cells.map((row) => `ann,${row}`), 'bob,yes,2030-01-01,2020-01-01,"Staff; lab",Gone');
  const options = '--suspend --until 2030-01-01 --starts 2020-01-01 --group lab,staff --detail Team=Gone';
  const result = await run(`update --from leavers.csv --detail-column Team --dry-run ${options}`);
  expect([result.code, result.json().changed]).toMatchObject([2, [{ subject: 'bob' }]]);
  expect(result.json().refused.map(({ error }) => error)).toEqual(
    cells.map(() => expect.stringContaining('contradicts')),
  );
  write('sides.csv', 'path,subject,hand,group', '4.png,eve,right,', '4.png,fay,,roof');
  const { refused } = (await run('enroll --from sides.csv --hand left --group lab')).json();
  expect(refused.map(({ error }) => error)).toEqual(Array(2).fill(expect.stringContaining('contradicts')));
});

test('adds staff with cards and start dates before they have a hand', async () => {
  write('new.csv', 'subject;Card;First day;Team', 'gus;0047, 04A0;2090-03-01;none', 'hal;1,23E+11;;', 'ann;;;none');
  const { changed, refused } = (
    await run('update --from new.csv --create --column starts=first_day --detail-column Team')
  ).json();
  expect(changed).toMatchObject([{ created: true }, { changes: [{ name: 'Team', to: null }] }]);
  expect(refused).toMatchObject([{ subject: 'hal', error: expect.stringContaining('rounded') }]);
  const access = { status: 'not-started', starts: '2090-03-01T05:00:00.000Z', cards: ['0047', '04A0'] };
  expect((await run('list --unenrolled')).json()).toEqual([{ subject: 'gus', hand: null, samples: 0, ...access }]);
  await sharp(await hand(4)).toFile(path.join(cwd, '4.jpg'));
  const { stdout } = await veingraph(['enroll', 'gus', '4.png', '4.jpg'], { cwd });
  expect(stdout).toMatch(/^gus: Add 2 further captures.*same pose/m);
  expect((await run('update gus --card 48 --no-starts')).json()).toMatchObject({ cards: ['48'], starts: null });
  expect((await run('verify 48 4.png')).json()).toMatchObject({ match: true, subject: 'gus' });

  write('named.csv', 'Card,group', '99,lab');
  expect((await run('update --from named.csv --create --column subject=card')).json().changed).toMatchObject([
    { subject: '99', changes: [{ field: 'groups' }] },
  ]);
});
