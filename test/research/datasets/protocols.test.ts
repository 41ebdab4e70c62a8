import { describe, expect, it } from 'vitest';
import { pairAcross, pairByProtocol, splitByPerson } from '../../../research/datasets/protocols.js';
import { rowsToFitOn } from '../../../research/training/arguments.js';

const row = (key, labels) => ({ key, path: `/${key}`, hand: 'left', session: null, condition: null, ...labels });
const people = (rows) => new Set(rows.map(({ subject }) => subject));
const keysOf = ({ references, probes, referencesOf }) =>
  probes.flatMap((probe, at) => referencesOf(at).map((reference) => `${probe.key} ${references[reference].key}`));

const bosphorus = Array.from({ length: 100 }, (_, n) => [
  ...['activity', 'bag', 'ice', 'normal'].flatMap((condition) =>
    [1, 2, 3].map((shot) => row(`${n}-${condition}-${shot}`, { subject: `p${n}`, condition })),
  ),
  row(`${n}-right`, { subject: `p${n}`, hand: 'right', condition: 'normal' }),
]).flat();

describe('protocols', () => {
  const options = { protocol: 'bosphorus', seed: 1 };

  it("bosphorus gives the paper's 600 images of 50 people to each side, and nobody to both", () => {
    const [train, { probes }] = [rowsToFitOn(bosphorus, options), pairByProtocol(bosphorus, options)];
    expect([train.length, people(train).size, probes.length, people(probes).size]).toEqual([600, 50, 600, 50]);
    expect(people([...train, ...probes]).size).toBe(100);
  });

  it('split by the seed and not by the order of the rows', () => {
    const trained = (rows, seed) => people(splitByPerson(rows, { ...options, seed }).train);
    expect(trained(bosphorus.toReversed(), 1)).toEqual(trained(bosphorus, 1));
    expect(trained(bosphorus, 2)).not.toEqual(trained(bosphorus, 1));
  });

  it("keep a person's two hands together", () => {
    const { train, test } = splitByPerson(bosphorus, { protocol: 'all-pairs', seed: 3, trainShare: 0.29 });
    expect([people(train).size, people(test).size, train.length]).toEqual([29, 71, 29 * 13]);
  });

  it('all-pairs tests everyone and each pair once', () => {
    const rows = bosphorus.slice(0, 26);
    const pairs = keysOf(pairByProtocol(rows, { protocol: 'all-pairs', seed: 1 }));
    expect(pairs).toHaveLength((26 * 25) / 2);
    expect(new Set(pairs.map((pair) => pair.split(' ').sort().join())).size).toBe(pairs.length);
    expect(pairs).toContain('0-ice-1 1-normal-1');
    expect(() => rowsToFitOn(rows, { protocol: 'all-pairs', seed: 1 })).toThrow(/--train-share/);
  });

  it("cross-session enrols each hand's first session", () => {
    const rows = ['a10', 'a2', 'b10', 'b11', 'c1'].map((key) => row(key, { subject: key[0], session: key.slice(1) }));
    const pair = (some) => keysOf(pairByProtocol(some, { protocol: 'cross-session', seed: 1 }));
    expect(pair(rows)).toEqual(['a10 a2', 'a10 b10', 'a10 c1', 'b11 a2', 'b11 b10', 'b11 c1']);
    expect(() => pair(rows.slice(3))).toThrow(/No hand has a second session/);
    expect(() => pair(bosphorus)).toThrow(/0-activity-1 has no session/);
  });

  it('never pair a file with itself', () => {
    const rows = [row('a', { subject: 's' }), row('b', { subject: 's' })];
    expect(keysOf(pairAcross(rows, rows))).toEqual(['a b', 'b a']);
  });
});
