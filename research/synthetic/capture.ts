/** Renders captures of made-up hands. The same numbers always give the same picture. */
import { z } from 'zod';
import { checked } from '../../src/util/arguments.js';
import { toImage } from '../../src/image/decode.js';
import { clamp, drawPlane, type Plane, type Point, ramp } from '../../src/image/plane.js';
import { Random } from '../random.js';
import { type Body, bodyAt, makeBody, type Posture } from './body.js';
import { backgroundOf, expose, fixedPattern, type Sensor, SENSORS } from './sensors.js';
import { absorptionAt, makeSkin, type Skin } from './skin.js';
import { type Background, HAND_STYLES, type HandStyle } from './styles.js';
import { drawHair, grain } from './texture.js';

export interface SyntheticCapture {
  readonly image: Plane;
  /** Where a pixel lies on the hand, in half widths from its middle: equal for one spot of skin in any capture. */
  toHand(pixel: Point): Point;
  /** Its inverse, to within a pixel on the back of the hand. */
  toPixel(spot: Point): Point;
}

/** Departures from an ordinary capture, to test what must not earn a score. */
export interface Alterations {
  /** The hand whose veins to draw inside this one's outline. */
  readonly veinsOf?: number;
  /** Factors on the usual vein contrast and on the sensor's fixed pattern. */
  readonly veins?: number;
  /** The most veins that the hand has. */
  readonly veinCount?: number;
  readonly pattern?: number;
  readonly posture?: Posture;
  /** In place of the sensor's own. */
  readonly background?: Background;
}

const BLACK_LEVEL = 0.025;

function randomPosture(random: Random, style: HandStyle): Posture {
  if (!style.startsWith('open')) return {};
  const spread = random.chance(0.85) ? random.between(0.12, 0.3) : random.between(0.02, 0.12);
  const sleeve = {
    halfWidth: random.between(0.85, 1.8),
    cuff: random.between(-2.3, -1.3),
    brightness: random.between(0.25, 1.1),
  };
  return { spread, sleeve: random.chance(0.7) ? sleeve : undefined };
}

/** Tilt, and skin that slides over the bones, on top of a turn, a shift and a change of distance. */
export function randomPose(
  random: Random,
  sensor: Pick<Sensor, 'width' | 'height' | 'unit' | 'centre' | 'stray' | 'turn' | 'wobble'>,
  mirror: number,
): { toHand(pixel: Point): Point; toPixel(spot: Point): Point } {
  const turn = sensor.turn + random.normal(sensor.wobble);
  const unit = sensor.unit * Math.exp(random.normal(0.05));
  const [cos, sin] = [Math.cos(turn), Math.sin(turn)];
  const centreX = sensor.centre[0] * sensor.width + random.normal(sensor.stray) * unit;
  const centreY = sensor.centre[1] * sensor.height + random.normal(sensor.stray) * unit;
  const [squeeze, shear] = [random.normal(0.03), random.normal(0.025)];
  const [bulge, sway, pull, twist] = [0.025, 0.018, 0.018, 0.012].map((deviation) => random.normal(deviation));
  const slide = (x: number, y: number): Point => {
    const [u, v] = [clamp(x, -1.3, 1.3), clamp(y, -1.5, 1.5)];
    return [squeeze * u + shear * v + bulge * u * u + sway * v * v + twist * u * v * v, pull * u * v + twist * u * u];
  };
  return {
    toHand([pixelX, pixelY]) {
      const x = (mirror * (cos * (pixelX - centreX) + sin * (pixelY - centreY))) / unit;
      const y = (cos * (pixelY - centreY) - sin * (pixelX - centreX)) / unit;
      const shift = slide(x, y);
      return [x + shift[0], y + shift[1]];
    },
    toPixel([spotX, spotY]) {
      const shift = slide(spotX, spotY);
      const [x, y] = [mirror * (spotX - shift[0]) * unit, (spotY - shift[1]) * unit];
      return [centreX + cos * x - sin * y, centreY + sin * x + cos * y];
    },
  };
}

function hairShade(random: Random, sensor: Sensor, skin: Skin, toPixel: (spot: Point) => Point): Float32Array {
  const shade = drawPlane(sensor.width, sensor.height, () => 0);
  const lie = sensor.turn + random.normal(0.4);
  for (const root of skin.hairRoots) drawHair(shade, random, toPixel(root), lie, sensor.unit);
  return shade.data;
}

/** The light that skin sends back, less where it turns away, within `falloff` of its outline. */
export function skinLight(body: Body, falloff: number, x: number, y: number): number {
  return Math.sqrt(ramp(bodyAt(body.depth, x, y), -0.1 * falloff, falloff)) * bodyAt(body.relief, x, y);
}

/** Even-numbered hands are mirror images, as left hands are of right ones, with veins of their own. */
export function renderCapture(
  hand: number,
  capture: number,
  style: HandStyle,
  altered: Alterations = {},
): SyntheticCapture {
  const sensor = SENSORS[style];
  const random = new Random('capture', style, hand, capture);
  const mirror = hand % 2 === 0 ? -1 : 1;
  const { toHand, toPixel } = randomPose(random, sensor, mirror);
  const body = makeBody(hand, random, { ...randomPosture(random, style), ...altered.posture });
  const skin = makeSkin(altered.veinsOf ?? hand, altered.veinCount);
  const contrast = sensor.veinContrast * skin.visibility * random.between(0.75, 1.2) * (altered.veins ?? 1);
  const exposure = sensor.exposure * random.between(0.9, 1.1);
  const [lightX, lightY] = [random.normal(0.12), random.normal(0.12)];
  const hair = hairShade(random, sensor, skin, toPixel);
  const pattern = fixedPattern(style).data;
  const patternGain = altered.pattern ?? 1;
  const noise = grain(random);
  const backdrop = backgroundOf(style, altered.background ?? sensor.background)?.data;

  const reflected = (pixelX: number, pixelY: number, index: number): number => {
    const spot = toHand([pixelX, pixelY]);
    const [x, y] = [spot[0], spot[1]];
    const cloth = bodyAt(body.cloth, x, y);
    if (cloth > BLACK_LEVEL) return cloth;
    const cover = ramp(bodyAt(body.depth, x, y), 0, 0.03);
    const behind = backdrop?.[index] ?? 0;
    if (cover === 0) return behind;
    const own = skinLight(body, sensor.falloff, x, y) * (1 - contrast * absorptionAt(skin, x, y)) * (1 - hair[index]);
    return behind + cover * (own - behind);
  };
  const image = drawPlane(sensor.width, sensor.height, (x, y) => {
    const index = y * sensor.width + x;
    const u = x / sensor.width - 0.5;
    const v = y / sensor.height - 0.5;
    const light = exposure * (1 + lightX * u + lightY * v - 0.45 * (u * u + v * v));
    const level = expose(BLACK_LEVEL + light * reflected(x, y, index)) * (1 + patternGain * pattern[index]);
    return Math.round(255 * clamp(level + sensor.noise * noise(), 0, 1)) / 255;
  });
  const unmirrored = ([x, y]: Point): Point => [mirror * x, y];
  return { image, toHand: (pixel) => unmirrored(toHand(pixel)), toPixel: (spot) => toPixel(unmirrored(spot)) };
}

export async function syntheticPng(
  hand: number,
  capture: number,
  style: HandStyle = 'fist',
  altered?: Alterations,
): Promise<Buffer> {
  checked('The hand, capture and style', z.tuple([z.int(), z.int(), z.enum(HAND_STYLES)]), [hand, capture, style]);
  return toImage(renderCapture(hand, capture, style, altered).image)
    .png({ compressionLevel: 1 })
    .toBuffer();
}
