import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { expect, it } from 'vitest';
import { CLI, veingraph } from '../../support/cli.js';
import { scratchFolders } from '../../support/data.js';

const cwd = scratchFolders()();
const run = (...args) => veingraph(args, { cwd });

it.each([
  'verify -h x.png',
  'verify --help x.png',
  'verify -V x.png',
  'verify subject-1 --version',
  'verify -h -h',
  '-V verify subject-1 x.png',
  '--help verify subject-1 x.png',
  'identify -V',
  'identify --db site.db -h',
  'identify x.png -h',
  'compare x.png --help',
])('"%s" decides nothing, and so exits with 2', async (line) => {
  expect(await run(...line.split(' '))).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(/\w/) });
});

it.each(['verify --help', 'identify -h', 'help compare', '--version'])('"%s" answers', async (line) => {
  expect(await run(...line.split(' '))).toMatchObject({ code: 0, stdout: expect.stringMatching(/Usage|^\d/) });
});

it('takes what follows "--" as operands', async () => {
  expect(await run('compare', '--', '-h', '-V')).toMatchObject({ code: 2, stderr: expect.stringContaining('-h: ') });
});

it('refuses an argument that is not UTF-8 before it does anything', () => {
  const script = String.raw`"$0" "$1" enroll "$(printf 'Jos\351')" x.png --json`;
  const { status, stdout } = spawnSync('sh', ['-c', script, process.execPath, CLI], { cwd, encoding: 'utf8' });
  expect([status, JSON.parse(stdout).error]).toEqual([2, expect.stringContaining('not UTF-8')]);
  expect(readdirSync(cwd)).toEqual([]);
});

it('escapes what would drive the terminal, in its own errors, in those of the parser and in JSON', async () => {
  const hostile = '\x1b[2J\x9b\u202e\u{e0041}';
  const answers = [await run(hostile), await run('list', `--${hostile}`), await run('compare', hostile, 'b', '--json')];
  for (const { stdout, stderr } of answers) {
    expect(stderr).toContain('\\x1b[2J\\x9b\\u202e');
    expect(stdout + stderr).toMatch(/^[ -~\n]+$/);
  }
  expect(answers[2].json().error).toContain(hostile);
});
