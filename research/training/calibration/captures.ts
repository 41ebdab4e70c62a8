/** The templates to calibrate on, made in worker threads. */
import { stagesIfUsable } from '../../../src/engine/extract.js';
import type { Engine } from '../../../src/engine/local.js';
import { fingerprintOf, type SeenImage } from '../../../src/engine/provenance.js';
import type { Template } from '../../../src/engine/types.js';
import { patternOf, type VeinPattern } from '../../../src/graph/pattern.js';
import { decodeImage } from '../../../src/image/decode.js';
import { MAP_SIDE } from '../../../src/image/map-grid.js';
import { fusePatterns } from '../../../src/match/fusion.js';
import type { Measures } from '../../../src/match/raw-score.js';
import { Random } from '../../../src/util/random.js';
import { renderCapture } from '../../synthetic/capture.js';
import { degrade } from '../../synthetic/degrade.js';
import type { HandStyle } from '../../synthetic/styles.js';
import { VERIFIED_CORRELATION } from '../views.js';

/** Calibration's synthetic hands are numbered from here, clear of training's. */
const FIRST_CALIBRATION_HAND = 2_000_000;

const SEVERITY = [0.3, 1] as const;

/** As many as a well enrolled hand has. */
const FUSED_CAPTURES = 3;

export interface HandCapture {
  readonly kind: 'real' | 'degraded' | 'fused' | HandStyle;
  /** Captures that share a source image are no genuine pair. */
  readonly sources: readonly number[];
  readonly template: Template;
  /** A right hand's mirror image passes for a left hand. */
  readonly mirrored?: Template;
}

function mirror({ veins, placement, quality }: VeinPattern): VeinPattern {
  return patternOf(
    veins.map((_, i) => veins[i + MAP_SIDE - 1 - 2 * (i % MAP_SIDE)]),
    placement,
    quality,
  );
}

function fused({ matcher }: Engine, captures: readonly HandCapture[]): VeinPattern | undefined {
  const [anchor, ...others] = captures.map(({ template }) => template).sort((a, b) => b.quality - a.quality);
  const registered = others.flatMap((pattern) => {
    const aligned = matcher.align({ ...anchor, quality: Infinity, toSensor: [] }, pattern);
    return aligned && aligned.correlation >= VERIFIED_CORRELATION ? [{ pattern, warp: aligned.warp }] : [];
  });
  return registered.length > 0 ? fusePatterns(anchor, registered) : undefined;
}

/** One hand's usable images, degraded copies of them, and references fused from them. */
export async function realCaptures(
  engine: Engine,
  files: readonly string[],
  degraded: boolean,
): Promise<{ captures: HandCapture[]; seen: SeenImage[] }> {
  const { finder, matcher } = engine;
  const [captures, seen]: [HandCapture[], SeenImage[]] = [[], []];
  function add(kind: HandCapture['kind'], sources: number[], pattern?: VeinPattern): void {
    if (pattern === undefined) return;
    const mirrored = { ...matcher.template(mirror(pattern)), toSensor: [] };
    captures.push({ kind, sources, template: matcher.template(pattern), mirrored });
  }
  for (const [source, path] of files.entries()) {
    const image = await decodeImage(path);
    seen.push({ path, fingerprint: fingerprintOf(image) });
    const stages = stagesIfUsable(image, finder);
    add('real', [source], stages?.pattern);
    if (!degraded || stages === undefined) continue;
    const random = new Random('calibration', seen[source].fingerprint);
    const worse = degrade(image, stages.hand, random.between(...SEVERITY), random).image;
    add('degraded', [source], stagesIfUsable(worse, finder)?.pattern);
  }
  const real = captures.filter(({ kind }) => kind === 'real');
  for (let first = 0; first + 1 < real.length; first += FUSED_CAPTURES) {
    const group = real.slice(first, first + FUSED_CAPTURES);
    add(
      'fused',
      group.flatMap(({ sources }) => sources),
      fused(engine, group),
    );
  }
  return { captures, seen };
}

/** Even numbers are right hands, so all of these are of one side. */
export function syntheticCaptures({ finder, matcher }: Engine, number: number, kind: HandStyle): HandCapture[] {
  const found = stagesIfUsable(renderCapture(FIRST_CALIBRATION_HAND + 2 * number, 0, kind).image, finder);
  return found ? [{ kind, sources: [0], template: matcher.template(found.pattern) }] : [];
}

export function measure({ matcher }: Engine, probe: Template, others: readonly Template[]): Measures[] {
  return others.map((other) => {
    const { correlation = 0, overlap = 1, crosswise = 0, support = 0 } = matcher.align(probe, other) ?? {};
    return { correlation, overlap, crosswise, support };
  });
}
