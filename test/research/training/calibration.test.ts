import { describe, expect, it } from 'vitest';
import { calibrationFor } from '../../../research/training/calibration/calibrate.js';
import { fitLevel, scoresAsUnseen, scoresUnder } from '../../../research/training/calibration/level.js';
import { fitKnots, tightenKnots } from '../../../research/training/calibration/tail.js';
import { calibrationSchema, scoreOf } from '../../../src/match/calibration.js';
import { TRAIT_COUNT } from '../../../src/match/traits.js';
import { Random } from '../../../research/random.js';
import { upTo } from '../../support/network.js';

function impostors(count, draw, people = 5000) {
  const random = new Random('impostors', count);
  return upTo(count).map(() => {
    const first = random.below(people);
    const pair = [first, (first + 1 + random.below(people - 1)) % people];
    return { raw: draw(random, pair), people: pair, hands: pair };
  });
}

/** Exceeds x with the probability exp(−x / width). */
const exponential = (width) => (random) => -width * Math.log(1 - random.next());
const rawAt = (score, width) => (width * score * Math.LN10) / 10;

describe('the scale of the score', () => {
  const calibration = fitKnots([impostors(12_000, exponential(0.1))]);

  it('gives the counted rate where there are pairs to count', () => {
    expect(calibration.measuredUpTo).toBe(26);
    for (const score of [3, 10, 20])
      expect(Math.abs(scoreOf(calibration, rawAt(score, 0.1)) - score)).toBeLessThan(1.5);
  });

  it('errs on the safe side past them, and not by much', () => {
    for (const score of [50, 80, 150]) {
      expect(scoreOf(calibration, rawAt(score, 0.1))).toBeLessThanOrEqual(score);
      expect(scoreOf(calibration, rawAt(score, 0.1))).toBeGreaterThan(0.8 * score);
    }
  });

  it('is more careful when the same number of pairs comes from few people', () => {
    const byPerson = (random, [a, b]) => exponential(0.1)(random) + 0.1 * (Number(a % 10 === 0) + Number(b % 10 === 0));
    const [few, many] = [20, 5000].map((people) => fitKnots([impostors(12_000, byPerson, people)]));
    expect(scoreOf(few, 0.6)).toBeLessThan(scoreOf(many, 0.6) - 0.3);
  });

  it('follows the worst kind of capture', () => {
    const mixed = fitKnots([impostors(3000, exponential(0.03)), impostors(12_000, exponential(0.1))]);
    expect(scoreOf(mixed, 1)).toBeCloseTo(scoreOf(calibration, 1));
  });

  it('rises strictly even where most pairs do not align', () => {
    const { knots } = fitKnots([impostors(3000, (random) => (random.chance(0.8) ? 0 : random.next()))]);
    expect(calibrationSchema.shape.knots.safeParse(knots).success).toBe(true);
    expect(scoreOf({ knots }, 0)).toBe(0);
  });

  it.each([
    ['all alike', () => 0.4],
    ['cut off at a ceiling', (random) => Math.min(0.2, exponential(0.1)(random))],
    ['rounded', (random) => Math.round(20 * exponential(0.1)(random)) / 20],
    ['apart only by rounding errors', (random) => Math.min(0.2, exponential(0.1)(random)) + 1e-9 * random.next()],
  ])('refuses a tail of values that are %s', (_how, draw) => {
    expect(() => fitKnots([impostors(3000, draw)])).toThrow('tied');
  });

  it('refuses too few pairs', () => {
    expect(() => fitKnots([impostors(100, exponential(0.1))])).toThrow('at least 150 pairs');
  });
});

describe('the scale from few people', () => {
  const prior = fitKnots([impostors(12_000, exponential(0.1))]);
  const raws = upTo(60).map((step) => rawAt(2 * step, 0.1));

  it.each([2, 3, 6, 12, 39])('gives no raw score more than the prior does, with %i people', (people) => {
    for (const width of [0.01, 0.08, 0.1, 0.15]) {
      const tightened = tightenKnots(prior, [impostors(40 * people, exponential(width), people)]);
      expect(calibrationSchema.shape.knots.safeParse(tightened.knots).success).toBe(true);
      for (const raw of raws) expect(scoreOf(tightened, raw)).toBeLessThanOrEqual(scoreOf(prior, raw) + 1e-9);
    }
  });

  it('stays as it is where impostors score lower', () => {
    const tightened = tightenKnots(prior, [impostors(1000, exponential(0.05), 12)]);
    expect(scoreOf(tightened, rawAt(50, 0.1))).toBeCloseTo(scoreOf(prior, rawAt(50, 0.1)));
  });

  it('brings the default threshold near to its nominal rate where impostors score twice as high', () => {
    const pairs = impostors(4000, exponential(0.2), 24);
    expect(scoreOf(prior, rawAt(30, 0.2))).toBeGreaterThan(50);
    expect(Math.abs(scoreOf(tightenKnots(prior, [pairs]), rawAt(50, 0.2)) - 50)).toBeLessThan(5);
  });

  it.each([4, 6, 12])('mends a scale that is three times too loose, with %i people', (people) => {
    const tightened = tightenKnots(prior, [impostors(100 * people, exponential(0.3), people)]);
    expect(scoreOf(tightened, rawAt(50, 0.3))).toBeLessThan(60);
  });
});

it('extrapolates correlations that are normal by chance to their true rates, or stricter ones', async () => {
  const deviation = 0.1;
  const none = upTo(TRAIT_COUNT).map(() => 0);
  const measures = (z) => ({ likeness: Math.tanh(z), area: 1, support: 0, traits: [none, none], fitted: 0 });
  const pairs = impostors(20_000, (random) => random.normal(deviation)).map((pair) => ({
    ...pair,
    ...measures(pair.raw),
    kind: 'real',
  }));
  const fitted = await calibrationFor({}, { impostors: pairs }, true);
  const tightened = await calibrationFor({ calibration: fitted }, { impostors: pairs.slice(0, 3000) }, false);
  for (const { score, deviations } of [
    { score: 50, deviations: 4.265 },
    { score: 80, deviations: 5.612 },
  ]) {
    const [raw] = scoresUnder(fitted.level, [measures(deviations * deviation)]);
    for (const scale of [fitted, tightened]) {
      expect(scoreOf(scale, raw)).toBeLessThanOrEqual(score * 1.02);
      expect(scoreOf(scale, raw)).toBeGreaterThan(0.8 * score);
    }
  }
});

describe("a pattern's level", () => {
  const random = new Random('traits');
  const traits = upTo(80).map(() => upTo(TRAIT_COUNT).map(() => random.normal()));
  const pairs = impostors(20_000, () => 0, traits.length).map(({ people }) => {
    const [a, b] = people.map((person) => traits[person]);
    const likeness = Math.tanh(0.2 * Math.exp(0.2 * (a[0] + b[0]) + random.normal(0.15)));
    return { people, traits: [a, b], likeness, area: 1, support: 0, fitted: 0 };
  });
  const level = fitLevel(pairs);
  const shareAbove = (scores) => scores.filter((raw) => raw > 1).length / scores.length;

  it('lets patterns that match impostors easily get no further than others', () => {
    for (const sign of [-1, 1]) {
      const some = pairs.filter(({ traits: [a, b] }) => sign * (a[0] + b[0]) > 0.5);
      expect(Math.abs(shareAbove(scoresUnder(level, some)) - 0.05)).toBeLessThan(0.01);
    }
  });

  it('gives no more to a pattern unlike any that it was fitted on', () => {
    const [odd, odder] = [-5, -50].map((value) => traits[0].with(0, value));
    const [first, second] = scoresUnder(
      level,
      [odd, odder].map((own) => ({ ...pairs[0], traits: [own, own] })),
    );
    expect(second).toBe(first);
  });

  it("takes back the network's advantage on the people that it was fitted on", () => {
    const flattered = pairs.map((pair) => {
      const fitted = pair.people.filter((person) => person % 3 > 0).length;
      return { ...pair, fitted, likeness: Math.tanh(Math.atanh(pair.likeness) * 0.9 ** fitted) };
    });
    const scores = scoresAsUnseen(level, flattered);
    const [unseen, seen] = [0, 2].map((fitted) => shareAbove(scores.filter((_, k) => flattered[k].fitted === fitted)));
    expect(unseen).toBeGreaterThan(0.04);
    expect(seen).toBeGreaterThan(0.7 * unseen);
  });
});
