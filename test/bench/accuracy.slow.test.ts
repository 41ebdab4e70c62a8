import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';
import { measureLabelled } from '../../bench/accuracy/labelled.js';
import { Scorer } from '../../research/evaluation/scoring/scoring.js';
import { openRecogniser } from '../../src/engine/open.js';
import { packagePath } from '../../src/util/package.js';
import { hasRealData } from '../support/data.js';

describe.skipIf(!hasRealData)('the accuracy bench', () => {
  it('prints the chosen sets as Markdown, with a figure for each of their targets', async () => {
    const flags = ['--only', 'broken', 'odd', 'wild/fists', '--workers', '1'];
    const { stdout } = await promisify(execFile)(process.execPath, [packagePath('dist/bench/accuracy.js'), ...flags]);
    const [tables, targets] = stdout.split('### Targets');
    expect(tables).toContain('| broken | 2 | 0 | 2 unreadable |');
    expect(targets).toContain('| broken | images accepted | 0 | ≤ 0 | yes |');
    expect(targets).toContain('| odd | two-hands.jpg |');
    expect(targets).not.toContain('| – |');
  });

  it.each([Infinity, 20])('extracts no image and compares no pair twice, with %d impostors', async (impostors) => {
    const real = await openRecogniser();
    const [extracted, compared, titles] = [[], [], new Set()];
    const recogniser = {
      ...real,
      extract: (presentation, options) => (extracted.push(String(presentation)), real.extract(presentation, options)),
      compare(probe, references) {
        compared.push(...references.map(({ embedding }) => `${probe.embedding[0]} ${embedding[0]}`));
        return real.compare(probe, references);
      },
    };
    const figures = new Map();
    const record = { row: (title) => titles.add(title), figure: (name, value) => figures.set(name, value) };
    const scorer = new Scorer(recogniser, { remembers: true });
    await measureLabelled(scorer, 'close-up', record, { impostors, baselineImpostors: 0 });
    await real.close();
    expect([...titles].join()).toMatch(/embedding.*Projected.*3 frames.*Identification/);
    expect(Math.abs(figures.get('rank correlation of quality and genuine score'))).toBeLessThan(1);
    expect(new Set(extracted).size).toBe(extracted.length);
    // References are also compared with each other, for their own cohorts.
    const references = new Set(compared.map((pair) => pair.split(' ')[1]));
    const ofProbes = compared.filter((pair) => !references.has(pair.split(' ')[0]));
    // 20 probes against 20 samples and 4 fused references, and 4 bursts against those references.
    expect(ofProbes.length).toBeGreaterThan(100);
    expect(ofProbes.length).toBeLessThanOrEqual(20 * 24 + 4 * 4);
    // 20 samples and 4 fused references, each against the other three hands.
    expect(compared.length - ofProbes.length).toBeLessThanOrEqual(24 * 3);
    expect(new Set(compared).size).toBe(compared.length);
  });
});
