// Hands as the console draws them.
import { UnknownSampleError, UnknownSubjectError } from '../../db/errors.js';
import { samplePicture } from '../../src/engine/sample.js';
import type { Capture } from '../../src/engine/types.js';
import { HAND_FRAME } from '../../src/image/map-grid.js';
import { qualityAdvice } from '../../src/image/quality.js';
import type { Explanation as Grounds } from '../../verify/probe.js';
import type { RouteRequest } from './route.js';
import type { Explanation, HandView } from './schemas/results.js';
import type { Service } from './service.js';

const tenths = (value: number): number => Math.round(value * 10) / 10;

export async function viewOf({
  sample,
  template: { graph, quality },
}: Pick<Capture, 'sample' | 'template'>): Promise<HandView> {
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
 * The probe, and the enrolled hand only if `owner` is given. A vein pattern cannot be reset, so it is shown only to a
 * caller who has just proved to hold it: otherwise one stolen admin key would read out the whole gallery.
 */
export async function explanationOf(
  { gallery, recogniser }: Service,
  { images, input: { roi } }: RouteRequest<{ roi?: boolean }>,
  { explanation: grounds, reason }: { explanation?: Grounds; reason?: string },
  owner: string | undefined,
): Promise<Explanation | undefined> {
  if (reason === 'different-hands') return undefined;
  // The graphs are the fused ones that were compared, each over the clearest of its images.
  const { sample, template } = await recogniser.capture(images, { roi });
  const alone = {
    probe: await viewOf({ sample, template: grounds?.probe ?? template }),
    reference: null,
    pairs: [],
    rotation: 0,
  };
  if (!grounds || owner === undefined) return alone;
  try {
    const { pairs, rotation } = grounds.comparison;
    const reference = await viewOf({ ...(await gallery.sample(owner, grounds.sampleId)), template: grounds.reference });
    return { probe: alone.probe, reference, pairs: pairs.map(([from, to]) => [from, to]), rotation };
  } catch (error) {
    // Erased since the decision.
    if (error instanceof UnknownSubjectError || error instanceof UnknownSampleError) return alone;
    throw error;
  }
}
