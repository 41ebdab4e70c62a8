// Peak memory and time of `report` on generated scores: node dist/bench/reports/memory.js [pairs]
import { mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { report } from '../../research/report/report.js';
import { writePrivate } from '../../research/report/output.js';
import { scoreOfFmr } from '../../src/match/score.js';
import { Random } from '../../src/util/random.js';

const side = Math.ceil(Math.sqrt(Number(process.argv[2] ?? 10_000_000)));

/** Two images of each hand on either side. */
const idOf = (image: number): string => `subject-${image >> 2}/${image & 2 ? 'left' : 'right'}`;

function* scoreLines(): Generator<string> {
  const random = new Random('report memory');
  yield 'probe_key,probe_subject_id,bio_ref_key,bio_ref_subject_id,score\n';
  for (let probe = 0; probe < side; probe++) {
    yield Array.from({ length: side }, (_, reference) => {
      const score = scoreOfFmr(1 - random.next()) + (idOf(probe) === idOf(reference) ? random.between(10, 200) : 0);
      return `probes/${probe}.png,${idOf(probe)},references/${reference}.png,${idOf(reference)},${score}\n`;
    }).join('');
  }
}

const out = await mkdtemp(path.join(tmpdir(), 'veingraph-bench-'));
try {
  const file = path.join(out, 'generated.csv');
  await writePrivate(file, scoreLines());
  const start = performance.now();
  await report({ scores: [file], out });
  const seconds = (performance.now() - start) / 1000;
  const megabytes = [(await stat(file)).size / 1e6, (process.resourceUsage().maxRSS * 1024) / 1e6].map(Math.round);
  console.log('| pairs | file, MB | peak memory, MB | seconds |\n| --- | --- | --- | --- |');
  console.log(`| ${(side * side).toLocaleString('en')} | ${megabytes.join(' | ')} | ${seconds.toFixed(1)} |`);
} finally {
  await rm(out, { recursive: true, force: true });
}
