import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { report } from '../../../research/report/report.js';
import { scratchFolders } from '../../support/data.js';
import { generatedRows, scoreCsv, writeTree } from '../../support/scores.js';

const cwd = scratchFolders()();
const hasLatex = spawnSync('kpsewhich', ['fontspec.sty']).status === 0;
const NAMES = ['Γιώργος λ=0.5', '静脉识别', 'Zoë a|b_c & 5% \\input{x} #1 ~^<$>'];

/** Returns the characters that were set on the page, from the log's listing of its boxes. */
function compile(engine, preamble = '') {
  const paper = String.raw`\documentclass{article}${preamble}\showoutput\begin{document}\input{table.tex}\end{document}`;
  writeTree(cwd, { 'paper.tex': paper });
  const env = { ...process.env, max_print_line: '1000' };
  const { status } = spawnSync(engine, ['-interaction=batchmode', '-halt-on-error', 'paper.tex'], { cwd, env });
  const log = readFileSync(path.join(cwd, 'paper.log'), 'utf8');
  expect(status, /^!.*/m.exec(log)?.[0]).toBe(0);
  expect(log).not.toContain('Missing character');
  return [...log.matchAll(/^\.+\\(?:TU|OT1|OML)\/.* (\S)$/gmu)].map(([, character]) => character).join('');
}

describe.skipIf(!hasLatex)('table.tex, with Greek and Chinese names', () => {
  beforeAll(async () => {
    // The last system is worse than chance, which adds a warning that names it.
    const files = NAMES.map((_, at) => [`${at}.csv`, scoreCsv(generatedRows({ people: 6, gap: 4 - 3 * at }))]);
    writeTree(cwd, Object.fromEntries(files));
    await report({ scores: files.map(([name]) => path.join(cwd, name)), names: NAMES, out: cwd });
  });

  it('compiles in pdfLaTeX with no package, with stand-ins for what that lacks', () => {
    expect(compile('pdflatex')).toContain('[U+9759][U+8109][U+8BC6][U+522B]');
  });

  it('prints the names in LuaLaTeX', () => {
    const page = compile('lualatex', String.raw`\usepackage{fontspec}\setmainfont{WenQuanYi Micro Hei}`);
    for (const name of NAMES) expect(page).toContain(name.replaceAll(' ', ''));
  });
});
