/** One presentation of a hand: its frames are read, the spoiled ones dropped, and the rest checked against each other. */
import { existsSync } from 'node:fs';
import type { VeinPattern } from '../graph/pattern.js';
import { decodeImage } from '../image/decode.js';
import type { HandCrop } from '../image/hand-frame.js';
import { checkImageSize, planeOfLevels } from '../image/levels.js';
import type { Plane } from '../image/plane.js';
import { areaOf } from '../image/vein-map.js';
import { chooseAnchor, type Link } from '../match/anchor.js';
import { fusePatterns } from '../match/fusion.js';
import { InputError, messageOf, type RefusalReason, UnusableCaptureError } from '../util/errors.js';
import { examine, type Extractor } from './extract.js';
import type { Matcher } from './matcher.js';
import { fingerprintOf } from './provenance.js';
import type { ExtractOptions, ImageSource, Template } from './types.js';

export async function readImage(source: ImageSource): Promise<Plane> {
  if (typeof source === 'string' || source instanceof Uint8Array) return decodeImage(source);
  try {
    checkImageSize(source);
  } catch (error) {
    throw new InputError(`Cannot read the frame: ${messageOf(error)}`, { cause: error });
  }
  return planeOfLevels(source);
}

/** From the frame that came nearest to being usable to the one that came least near, which the advice then follows. */
const NEAREST_FIRST: readonly RefusalReason[] = [
  'not-a-crop',
  'covered',
  'sleeve',
  'blurred',
  'flicker',
  'too-noisy',
  'no-veins',
  'overexposed',
  'too-small',
  'partly-out-of-view',
  'several-hands',
  'no-hand',
  'too-dark',
];

const distanceFromUse = (error: Error): number =>
  error instanceof UnusableCaptureError ? NEAREST_FIRST.indexOf(error.reason) : NEAREST_FIRST.length;

interface Frame extends VeinPattern {
  readonly crop: HandCrop;
  readonly fingerprint: string;
}

async function usableFrames(
  sources: readonly ImageSource[],
  ready: () => Promise<Extractor>,
  options?: ExtractOptions,
): Promise<Frame[]> {
  const usable: Frame[] = [];
  const faults: Error[] = [];
  const seen = new Set<string>();
  for (const source of sources) {
    const image = await readImage(source).catch((error: unknown) => {
      // A name with no file is the caller's mistake, and not a spoiled frame.
      if (!(error instanceof InputError) || (typeof source === 'string' && !existsSync(source))) throw error;
      faults.push(error);
    });
    if (!image) continue;
    const fingerprint = fingerprintOf(image);
    if (seen.has(fingerprint)) continue;
    seen.add(fingerprint);
    const { refusal, crop, pattern } = examine(image, await ready(), options);
    if (refusal === undefined) usable.push({ ...pattern, crop, fingerprint });
    else faults.push(new UnusableCaptureError(refusal, typeof source === 'string' ? source : undefined));
  }
  if (usable.length > 0) return usable;
  throw faults.sort((a, b) => distanceFromUse(a) - distanceFromUse(b))[0];
}

/** Only a frame that shows this much can contradict another. Any poorer one may fail to match its own hand. */
const TELLING = { quality: 10, area: 0.55 };

const isTelling = (frame: VeinPattern): boolean => frame.quality >= TELLING.quality && areaOf(frame) >= TELLING.area;

export interface FusedFrames {
  /** All that were fused, and how many they were. */
  template(): Template;
  readonly used: number;
  /** The frame that the others agree with most. */
  readonly anchor: { template(): Template; readonly crop: HandCrop; readonly fingerprint: string };
}

export async function readPresentation(
  sources: readonly ImageSource[],
  ready: () => Promise<Extractor & { matcher: Matcher }>,
  options?: ExtractOptions,
): Promise<FusedFrames> {
  const usable = await usableFrames(sources, ready, options);
  const { matcher } = await ready();
  const templates = new Map<VeinPattern, Template>();
  const templateOf = (frame: VeinPattern): Template =>
    templates.get(frame) ?? (templates.set(frame, matcher.template(frame)).get(frame) as Template);
  const link = (a: VeinPattern, b: VeinPattern): Link | undefined => matcher.link(a, b, templateOf);
  const { anchor, registered, strays } = chooseAnchor(usable, link);
  const fused = registered.length === 0 ? anchor : fusePatterns(anchor, registered);
  // A poor frame may match only the clearer whole.
  const contradicts = (stray: VeinPattern): boolean => isTelling(stray) && (fused === anchor || !link(fused, stray));
  if (isTelling(fused) && strays.some(contradicts)) throw new UnusableCaptureError('different-hands');
  const { crop, fingerprint } = anchor;
  return {
    template: () => templateOf(fused),
    used: 1 + registered.length,
    anchor: { template: () => templateOf(anchor), crop, fingerprint },
  };
}
