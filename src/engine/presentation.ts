/** One arrival of a hand: its frames are read, the unusable ones dropped, and the rest checked against each other. */
import type { VeinPattern } from '../graph/pattern.js';
import { decodeImage } from '../image/decode.js';
import type { HandCrop } from '../image/hand-frame.js';
import { checkImageSize, planeOfLevels } from '../image/levels.js';
import type { Plane } from '../image/plane.js';
import { ENROLMENT_QUALITY } from '../image/quality.js';
import { fusePatterns, type Registered } from '../match/fusion.js';
import { bestAlignment } from '../match/geometric-check.js';
import { sensorWarp } from '../match/sensor-marks.js';
import { similarity } from '../match/warp.js';
import { InputError, messageOf, type RefusalReason, UnusableCaptureError } from '../util/errors.js';
import { examine, type Stages } from './extract.js';
import type { Finder } from './finder.js';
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

/** Frames of one arrival lie much alike, and mostly align from where they are. Impostors reach this more rarely than a score of 30. */
const SURELY_SAME = 0.7;

const UNMOVED = similarity([0, 0], [0, 0], 1, 0);

function registerFrame(matcher: Matcher, anchor: Template, frame: VeinPattern): Registered | undefined {
  const pattern = { ...frame, toSensor: [sensorWarp(frame.placement)] };
  const aligned = bestAlignment(anchor, pattern, [UNMOVED]);
  if (aligned && aligned.correlation >= SURELY_SAME) return { pattern, warp: aligned.warp };
  return matcher.register(anchor, matcher.template(pattern));
}

type UsableFrame = Pick<Stages, 'crop' | 'pattern'> & { readonly image: Plane };

/** Empty frames cost the finder most, so those of a burst get a thorough look only if no other frame is usable. */
async function usableFrames(
  sources: readonly ImageSource[],
  ready: () => Promise<{ finder: Finder }>,
  options?: ExtractOptions,
): Promise<UsableFrame[]> {
  const usable: UsableFrame[] = [];
  const refusals: UnusableCaptureError[] = [];
  const passedOver: number[] = [];
  async function take(frame: number, hasty: boolean): Promise<void> {
    const source = sources[frame];
    const image = await readImage(source);
    const examined = examine(image, (await ready()).finder, options, hasty);
    if (examined.refusal === undefined)
      return void usable.push({ image, crop: examined.crop, pattern: examined.pattern });
    refusals[frame] = new UnusableCaptureError(examined.refusal, typeof source === 'string' ? source : undefined);
    if (hasty && examined.maps && !examined.hand) passedOver.push(frame);
  }
  for (const frame of sources.keys()) await take(frame, sources.length > 1);
  if (usable.length === 0) for (const frame of passedOver) await take(frame, false);
  if (usable.length > 0) return usable;
  throw refusals.sort((a, b) => NEAREST_FIRST.indexOf(a.reason) - NEAREST_FIRST.indexOf(b.reason))[0];
}

export interface Arrival {
  /** All that were fused, and how many they were. */
  readonly template: Template;
  readonly used: number;
  readonly clearest: { readonly template: Template; readonly crop: HandCrop; readonly fingerprint: string };
}

export async function readArrival(
  sources: readonly ImageSource[],
  ready: () => Promise<{ finder: Finder; matcher: Matcher }>,
  options?: ExtractOptions,
): Promise<Arrival> {
  const usable = await usableFrames(sources, ready, options);
  const { matcher } = await ready();
  const [{ crop, image, pattern }, ...others] = usable.sort((a, b) => b.pattern.quality - a.pattern.quality);
  const anchor = matcher.template(pattern);
  const clearest = { template: anchor, crop, fingerprint: fingerprintOf(image) };
  const registered = others.map((other) => registerFrame(matcher, anchor, other.pattern));
  const fused = registered.filter((frame) => frame !== undefined);
  const template = fused.length === 0 ? anchor : matcher.template(fusePatterns(anchor, fused));
  // A poor frame may match only the clearer whole, and the very poorest show no hand in particular.
  const strays = others.filter(({ pattern: frame }, k) => !registered[k] && frame.quality >= ENROLMENT_QUALITY);
  if (strays.some((stray) => !registerFrame(matcher, template, stray.pattern)))
    throw new UnusableCaptureError('different-hands');
  return { template, used: template.toSensor.length, clearest };
}
