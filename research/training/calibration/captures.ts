/** The templates to calibrate on, made in worker threads. */
import { type Stages, stagesIfUsable, veinsOf } from '../../../src/engine/extract.js';
import type { Engine } from '../../../src/engine/local.js';
import { leads } from '../../../src/engine/matcher.js';
import { fingerprintOf, type SeenImage } from '../../../src/engine/provenance.js';
import type { Template } from '../../../src/engine/types.js';
import type { VeinPattern } from '../../../src/graph/pattern.js';
import { decodeImage } from '../../../src/image/decode.js';
import type { HandCrop } from '../../../src/image/hand-frame.js';
import { HAND_FRAME, MAP_SIDE } from '../../../src/image/map-grid.js';
import { mirrored, type Plane } from '../../../src/image/plane.js';
import { fusePatterns } from '../../../src/match/fusion.js';
import type { Measures } from '../../../src/match/raw-score.js';
import { Random } from '../../random.js';
import { renderCapture } from '../../synthetic/capture.js';
import { degrade } from '../../synthetic/degrade.js';
import { HAND_STYLES } from '../../synthetic/styles.js';
import { alignAll } from '../../veins/sources.js';
import { VERIFIED_CORRELATION } from '../views.js';

/** Calibration's synthetic hands are numbered from here, clear of training's. */
const FIRST_CALIBRATION_HAND = 2_000_000;

const SEVERITY = [0.3, 1] as const;

/** As many as a well enrolled hand has. */
const FUSED_CAPTURES = 3;

/** Beside the sensors' own hands, fists with up to this many veins, which match each other more easily. */
const SPARSE_VEINS = 3;

export const SYNTHETIC_KINDS = [...HAND_STYLES, 'sparse'] as const;
type SyntheticKind = (typeof SYNTHETIC_KINDS)[number];

export interface HandCapture {
  readonly kind: 'real' | 'degraded' | 'fused' | SyntheticKind;
  readonly template: Template;
  /** A right hand's mirror image passes for a left hand. */
  readonly mirrored?: Template;
}

function mirroredCrop({ image, left, skin, ...place }: HandCrop): HandCrop {
  const mask = mirrored({ width: MAP_SIDE, height: MAP_SIDE, data: new Float32Array(skin) });
  return { ...place, image: mirrored(image), left: image.width - HAND_FRAME - left, skin: new Uint8Array(mask.data) };
}

function fused(engine: Engine, captures: readonly Template[]): VeinPattern | undefined {
  const [anchor, ...others] = captures.toSorted((a, b) => b.quality - a.quality);
  const registered = alignAll(engine, anchor, others).flatMap((aligned, k) =>
    aligned && aligned.likeness >= VERIFIED_CORRELATION ? [{ pattern: others[k], warp: aligned.warp }] : [],
  );
  return registered.length > 0 ? fusePatterns(anchor, registered) : undefined;
}

/** One hand's usable images, degraded copies of them, and references fused from them. */
export async function realCaptures(
  engine: Engine,
  files: readonly string[],
  degraded: boolean,
): Promise<{ captures: HandCapture[]; seen: SeenImage[] }> {
  const [captures, seen]: [HandCapture[], SeenImage[]] = [[], []];
  function add(kind: HandCapture['kind'], pattern?: VeinPattern, mirror?: VeinPattern): void {
    if (pattern === undefined) return;
    const turned = mirror && engine.matcher.template(mirror);
    captures.push({ kind, template: engine.matcher.template(pattern), mirrored: turned });
  }
  function addImage(kind: HandCapture['kind'], image: Plane): Stages | undefined {
    const stages = stagesIfUsable(image, engine);
    if (stages) add(kind, stages.pattern, veinsOf(mirroredCrop(stages.crop), engine.mapper).pattern);
    return stages;
  }
  for (const [source, path] of files.entries()) {
    const image = await decodeImage(path);
    seen.push({ path, fingerprint: fingerprintOf(image) });
    const stages = addImage('real', image);
    if (!degraded || stages === undefined) continue;
    const random = new Random('calibration', seen[source].fingerprint);
    addImage('degraded', degrade(image, stages.hand, random.between(...SEVERITY), random).image);
  }
  const real = captures.filter(({ kind }) => kind === 'real');
  for (let first = 0; first + 1 < real.length; first += FUSED_CAPTURES) {
    const group = real.slice(first, first + FUSED_CAPTURES);
    const sides = [group.map(({ template }) => template), group.map((capture) => capture.mirrored as Template)];
    add('fused', ...sides.map((templates) => fused(engine, templates)));
  }
  return { captures, seen };
}

/** Even numbers are right hands, so all of these are of one side. */
export function syntheticCaptures(engine: Engine, number: number, kind: SyntheticKind): HandCapture[] {
  const [style, altered] = kind === 'sparse' ? (['fist', { veinCount: 1 + (number % SPARSE_VEINS) }] as const) : [kind];
  const found = stagesIfUsable(renderCapture(FIRST_CALIBRATION_HAND + 2 * number, 0, style, altered).image, engine);
  return found ? [{ kind, template: engine.matcher.template(found.pattern) }] : [];
}

export function measure({ matcher }: Engine, probe: Template, others: readonly Template[]): Measures[] {
  return others.map((other) => {
    const aligned = leads(probe, other) ? matcher.align(probe, other) : matcher.align(other, probe);
    const { likeness = 0, area = 0, support = 0 } = aligned ?? {};
    return { likeness, area, support };
  });
}
