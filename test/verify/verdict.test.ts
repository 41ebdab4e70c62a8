import fc from 'fast-check';
import { expect, test } from 'vitest';
import { thresholdOf, verdictOf } from '../../verify/verdict.js';

const SUBJECTS = [1, 2, 3, 4];
const groups = fc.subarray(['lab', 'hall']);
const rate = fc.constantFrom(undefined, 1e-2, 1e-4, 1e-7);
const hand = fc.record({
  pseudonym: fc.constantFrom(...SUBJECTS),
  score: fc.constantFrom(NaN, 0, 20, 39, 45, 50, 55, 80, 120),
});
const record = fc.record({ status: fc.constantFrom('active', 'active', 'suspended', 'expired'), groups });
const situation = fc.record({
  hands: fc.array(hand, { maxLength: 5 }),
  // Now and then the last subject has been erased.
  records: fc.array(record, { minLength: 3, maxLength: 4 }).map((all) => new Map(all.map((one, at) => [at + 1, one]))),
  policy: fc.record({ fmr: rate, fpir: rate, searched: fc.constantFrom(0, 20, 100_000), groups }),
});

const always = (holds) => fc.assert(fc.property(situation, holds), { seed: 1, numRuns: 2000 });

function named({ hands, records, policy }) {
  const { outcome, passed } = verdictOf(hands, records, policy);
  return outcome === 'match' ? passed.pseudonym : null;
}

test('a subject is named exactly if they alone pass, are active and are in an allowed group', () => {
  const outcomes = new Set();
  always(({ hands, records, policy }) => {
    const passes = (subject) => hands.some((one) => one.pseudonym === subject && one.score >= thresholdOf(policy));
    const [owner, ...rivals] = SUBJECTS.filter(passes);
    const { status, groups = [] } = records.get(owner) ?? {};
    const allowed = policy.groups.length === 0 || groups.some((group) => policy.groups.includes(group));
    expect(named({ hands, records, policy })).toBe(
      rivals.length === 0 && status === 'active' && allowed ? owner : null,
    );
    const { outcome, reason } = verdictOf(hands, records, policy);
    outcomes.add(reason ?? outcome);
  });
  expect([...outcomes].sort()).toEqual(['ambiguous', 'expired', 'match', 'no-match', 'not-in-group', 'suspended']);
});

test('the order of the hands, and further hands that do not pass, change nothing', () => {
  always(({ hands, records, policy }) => {
    const failing = [NaN, 1].flatMap((score) => SUBJECTS.map((pseudonym) => ({ pseudonym, score })));
    for (const others of [hands.toReversed(), [...failing, ...hands], hands.flatMap((one) => [one, failing[0]])]) {
      expect(verdictOf(others, records, policy)).toEqual(verdictOf(hands, records, policy));
    }
  });
});

test('groups, suspensions and erasures never name someone whom an unrestricted decision would not', () => {
  always(({ hands, records, policy }) => {
    const everyone = new Map(SUBJECTS.map((subject) => [subject, { status: 'active', groups: [] }]));
    const unrestricted = named({ hands, records: everyone, policy: { ...policy, groups: [] } });
    expect([null, unrestricted]).toContain(named({ hands, records, policy }));
  });
});

test('the threshold keeps both rates', () => {
  always(({ policy }) => {
    const { fmr = 1e-5, fpir = 1e-3, searched } = policy;
    const accepted = 10 ** (-thresholdOf(policy) / 10);
    expect(Math.max(accepted / fmr, (accepted * searched) / fpir)).toBeCloseTo(1, 9);
  });
});
