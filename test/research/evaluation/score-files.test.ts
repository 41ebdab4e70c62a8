import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { readScores } from '../../../research/evaluation/scores/score-reader.js';
import { scoresAsCsv, scoresAsFourColumns } from '../../../research/evaluation/scores/score-writer.js';
import { namePair } from '../../../research/evaluation/failures/worst-pairs.js';
import { scratchFolders } from '../../support/data.js';
import { scoreSet, writeTree } from '../../support/scores.js';

const scratch = scratchFolders();
const readAll = (content) => readScores(path.join(writeTree(scratch(), { scores: content }), 'scores'));
const read = async (content) => (await readAll(content)).set;
const pairsOf = (set) => [...set.scores.keys()].map((pair) => namePair(set, pair));
const HEADER = 'probe_key,probe_subject_id,bio_ref_key,bio_ref_subject_id,score\n';

describe('score files', () => {
  const awkward = scoreSet([
    ['in/a 1.png', 'Zoë, "Z"/left', '=cmd|x.png', '=1+1/left', -1 / 3],
    ['100%20.png', "'=1+1/left", '@b.png', '#/', NaN],
    ['in/a 1.png', 'Zoë, "Z"/left', '@b.png', '#/', 1e-7],
  ]);

  it('are written with the agreed columns, and ordinary names as they are', () => {
    const set = scoreSet([
      ['in/a.png', 'p1/left', '/data/b.png', 'p1/', -2.5],
      ['in/c.png', 'p2/left', '/data/b.png', 'p1/', NaN],
    ]);
    [set.images[0].quality, set.images[1].quality] = [0, 71];
    expect([...scoresAsCsv(set)].join('')).toBe(
      `${HEADER.trim()},probe_quality,bio_ref_quality\nin/a.png,p1/left,/data/b.png,p1/,-2.5,71,0\nin/c.png,p2/left,/data/b.png,p1/,NaN,,0\n`,
    );
    expect([...scoresAsFourColumns(set)].join('')).toBe('p1/ p1/left in/a.png -2.5\np1/ p2/left in/c.png NaN\n');
  });

  it('read back as CSV to the last digit, with no name a formula', async () => {
    const text = [...scoresAsCsv(awkward)].join('');
    expect(text).not.toMatch(/(^|,)"?[=@]/m);
    expect(pairsOf(await read(text))).toEqual(pairsOf(awkward));
  });

  it('read back as four columns, whatever the names hold', async () => {
    const text = [...scoresAsFourColumns(awkward)].join('');
    expect(
      text
        .trim()
        .split('\n')
        .map((line) => line.split(/\s/).length),
    ).toEqual([4, 4, 4]);
    const withoutKey = ({ reference, ...pair }) => ({ ...pair, id: reference.id });
    expect(pairsOf(await read(text)).map(withoutKey)).toEqual(pairsOf(awkward).map(withoutKey));
  });

  it.each([
    `${HEADER}p,a,r,a,0.5\nq,b,r,a,\n`,
    `Scores of run 3\r\n${HEADER.toUpperCase().replaceAll(',', ';')}p;a;r;a;0,5\r\n;;;;\r\nq;b;r;a;#N/A`,
    `${HEADER}p,a,r,a,5e-1\n${HEADER}q,b,r,a,-inf\n`,
    'probe_template_id,probe_subject_id,probe_age,bio_ref_subject_id,bio_ref_template_id,score\np,a,30,a,r,.5\nq,b,31,a,r,nan',
    '# claimed_id real_id test_label score\na a p 0.5\na  b q nan\n',
    'a r a p 0.5\na r b q nan\n',
    'bio_ref_reference_id,probe_reference_id,probe_key,probe_attack_type,score\na,a,p,,0.5\na,b,q,None,nan',
    'a\ta\tp\t0.5\na\tb\tq\tNaN\n',
  ])('are read as %j', async (content) => {
    const set = await read(content);
    expect(pairsOf(set).map(({ probe, reference, score }) => [probe.key, probe.id, reference.id, score])).toEqual([
      ['p', 'a', 'a', 0.5],
      ['q', 'b', 'a', NaN],
    ]);
    expect(set.images.filter((image) => image.refusal).map((image) => image.key)).toEqual(['q']);
  });

  it("keep a hand's references apart by the model label of five columns", async () => {
    expect(pairsOf(await read('a a1 a p 1\na a2 a p 2\n')).map(({ reference }) => reference.key)).toEqual(['a1', 'a2']);
  });

  it('leave out presentation attacks, whichever id they carry', async () => {
    const rows = 'p,a,r,a,9,\nfake,a,r,a,8,print\nfake,b,r,a,7,replay\nq,b,r,a,1,';
    const { set, attacksLeftOut } = await readAll(`${HEADER.trim()},probe_attack_type\n${rows}`);
    expect([attacksLeftOut, ...set.scores]).toEqual([2, 9, 1]);
  });

  it('do not blame a reference that met only a refused probe', async () => {
    const set = await read(`${HEADER}p,a,r,a,1\nq,b,s,b,NaN\np,a,t,c,NaN`);
    expect(set.images.filter((image) => image.refusal).map((image) => image.key)).toEqual(['q', 't']);
  });

  it.each([
    [`${HEADER}p,a,r,a,high`, /line 2: the score "high" is not a number/],
    [`${HEADER}p,a,r,a,1e999`, /line 2: the score 1e999 is too large/],
    [`${HEADER}p,a,r,a,0,5`, /line 2: the row has 6 cells, not 5/],
    [`${HEADER}p,a,r,a,1\nq,b,r`, /line 3: the row has 3 cells, not 5/],
    [`${HEADER}p,,r,a,1`, /line 2: an id is empty/],
    [`${HEADER}p,a,r,a,12.5\nq,b,r,a,"1,234"`, /line 3: the score 1,234 has ","/],
    [`${HEADER}p,a,r,a,987\nq,b,r,a,"1,234"`, /is 1,234 above a thousand/],
    ['a a p\na b q 1\n', /line 1: not claimed_id \[model_label\] real_id test_label score/],
    ['a a p 1\na r b q 1\n', /line 2: the row has 5 cells, not 4/],
    ['a r b q 1\na a p 1\n', /line 2: the row has 4 cells, not 5/],
    ['a,b,score\n1,2,3', /has no header with the columns probe_key/],
    [HEADER, /holds no scores/],
  ])('are refused as %j', async (content, cause) => {
    await expect(read(content)).rejects.toThrow(cause);
  });
});
