import type { UncheckedItem } from '../../enroll/unchecked.js';
import { Random } from '../../src/util/random.js';

/**
 * Lengthens a list of hands to `count` with perturbed copies. A copy has one hand's sample and graph, and a new
 * embedding with the same mean and covariance as the originals: the mean, plus the deviations of `PARENTS` random
 * hands over √PARENTS. Near copies of one embedding would make the index's work too easy.
 */
const PARENTS = 4;

export function crowdOf(hands: readonly UncheckedItem[], count: number): UncheckedItem[] {
  const random = new Random('crowd');
  const embeddings = hands.map(({ capture }) => capture.template.embedding);
  const centre = embeddings[0].map(
    (_, i) => embeddings.reduce((sum, embedding) => sum + embedding[i], 0) / hands.length,
  );
  return Array.from({ length: count }, (_, number) => {
    if (number < hands.length) return hands[number];
    const { capture } = random.pick(hands);
    const parents = Array.from({ length: PARENTS }, () => random.pick(embeddings));
    const mixed = centre.map(
      (mean, i) => mean + parents.reduce((sum, parent) => sum + parent[i] - mean, 0) / Math.sqrt(PARENTS),
    );
    const length = Math.hypot(...mixed);
    const template = { ...capture.template, embedding: mixed.map((value) => value / length) };
    return { subject: `perturbed-${number}`, hand: null, capture: { ...capture, template } };
  });
}
