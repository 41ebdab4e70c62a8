// Hands as the console draws them.
import { UnknownSampleError, UnknownSubjectError } from '../../db/errors.js';
import type { Gallery } from '../../gallery/gallery.js';
import { samplePicture } from '../../src/engine/sample.js';
import type { Capture } from '../../src/engine/types.js';
import { HAND_FRAME } from '../../src/image/map-grid.js';
import { qualityAdvice } from '../../src/image/quality.js';
import type { Explanation as Grounds, Extracted } from '../../verify/probe.js';
import type { Explanation, HandView } from './schemas/results.js';

const tenths = (value: number): number => Math.round(value * 10) / 10;

export async function viewOf({ sample, template }: Pick<Capture, 'sample' | 'template'>): Promise<HandView> {
  const { quality, graph } = template;
  const { x, y, edges } = graph;
  return {
    quality,
    advice: qualityAdvice(quality),
    picture: `data:image/png;base64,${(await samplePicture(sample)).toString('base64')}`,
    size: HAND_FRAME,
    nodes: Array.from(x, (_, node) => [tenths(x[node]), tenths(y[node])]),
    edges: Array.from({ length: edges.length / 2 }, (_, edge) => [edges[2 * edge], edges[2 * edge + 1]]),
  };
}

/**
 * The probe, and the enrolled hand only if the caller has just `proven` that they hold it. A vein pattern cannot be
 * reset, and otherwise one stolen admin key would read out the whole gallery.
 */
export async function explanationOf(
  gallery: Gallery,
  extracted: Extracted | undefined,
  grounds: Grounds | undefined,
  proven: boolean,
): Promise<Explanation | undefined> {
  if (!extracted?.sample) return undefined;
  // The graphs are the fused ones that were compared, each over the image in whose frame it lies.
  const { sample, template } = extracted;
  const alone = { probe: await viewOf({ sample, template }), reference: null, pairs: [], rotation: 0 };
  if (!grounds || !proven) return alone;
  try {
    const { pairs, rotation } = grounds.comparison;
    const stored = await gallery.sample(grounds.subject, grounds.sampleId);
    const reference = await viewOf({ sample: stored.sample, template: grounds.reference });
    return { probe: alone.probe, reference, pairs: pairs.map(([from, to]) => [from, to]), rotation };
  } catch (error) {
    // Erased since the decision.
    if (error instanceof UnknownSubjectError || error instanceof UnknownSampleError) return alone;
    throw error;
  }
}
