import { createHash } from 'node:crypto';
import { randomLcg, randomNormal } from 'd3-random';

/** A seeded source of random numbers, for simulation and training. Never for secrets. */
export class Random {
  readonly next: () => number;
  private readonly standardNormal: () => number;

  /** Equal keys give equal streams; keys that differ at all give unrelated ones. */
  constructor(...key: (string | number)[]) {
    this.next = randomLcg(createHash('sha256').update(key.join('/')).digest().readUInt32LE() / 2 ** 32);
    this.standardNormal = randomNormal.source(this.next)();
  }

  between(low: number, high: number): number {
    return low + (high - low) * this.next();
  }

  /** As often in each doubling as in any other. */
  logBetween(low: number, high: number): number {
    return low * (high / low) ** this.next();
  }

  /** A whole number from 0 up to, but without, `count`. */
  below(count: number): number {
    return Math.floor(this.next() * count);
  }

  normal(deviation = 1): number {
    return deviation * this.standardNormal();
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)];
  }

  shuffled<T>(items: readonly T[]): T[] {
    return items
      .map((item) => ({ item, order: this.next() }))
      .sort((a, b) => a.order - b.order)
      .map(({ item }) => item);
  }
}
