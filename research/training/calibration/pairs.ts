/** Which pairs to calibrate on, and what the geometric check measures of them. */
import type { Hand } from '../../../db/names.js';
import type { Template } from '../../../src/engine/types.js';
import type { Measures } from '../../../src/match/raw-score.js';
import type { Progress } from '../../../src/util/progress.js';
import { Random } from '../../random.js';
import { inStage, type Run } from '../workers.js';
import type { HandCapture } from './captures.js';

export interface Member extends HandCapture {
  /** Numbers, the same in all kinds of capture. */
  readonly person: number;
  readonly hand: number;
  readonly side: Hand | null;
  /** The network's weights were fitted on this person. */
  readonly fitted: boolean;
}

export interface MeasuredPair extends Measures {
  readonly kind: Member['kind'];
  readonly people: readonly [number, number];
  readonly hands: readonly [number, number];
  readonly traits: readonly [readonly number[], readonly number[]];
  /** Of the two people, how many the network's weights were fitted on. */
  readonly fitted: number;
}

/** A poor probe, and a fused reference, mostly meet an ordinary capture. */
const meets = (probe: Member, other: Member, earlier: boolean): boolean =>
  other.kind === probe.kind ? earlier : other.kind === 'real' && (probe.kind === 'degraded' || probe.kind === 'fused');

/** Impostors come nearest with a hand of the same side, so one of the other side is mirrored. Unknown sides go both ways. */
function facing(probe: Member, other: Member, random: Random): Template {
  const opposite = probe.side && other.side ? probe.side !== other.side : random.chance(0.5);
  return (opposite && other.mirrored) || other.template;
}

/** About `most` impostor pairs, spread evenly over the probes of one kind. */
export async function measurePairs(
  run: Run,
  members: readonly Member[],
  kind: Member['kind'],
  most: number,
  progress?: Progress,
): Promise<MeasuredPair[]> {
  const partnersOf = (k: number): Member[] =>
    members.filter((other, j) => meets(members[k], other, j < k) && members[k].person !== other.person);
  const probes = [...members.keys()].filter((k) => members[k].kind === kind);
  const share = most / probes.reduce((sum, k) => sum + partnersOf(k).length, 0);
  const measured = await inStage(`Comparing ${kind} impostors`, progress, probes, async (k) => {
    const probe = members[k];
    const random = new Random('impostor', kind, k);
    const others = partnersOf(k).filter(() => random.chance(share));
    const templates = others.map((other) => facing(probe, other, random));
    return (await run('measure', probe.template, templates)).map((measures, i): MeasuredPair => ({
      ...measures,
      kind,
      people: [probe.person, others[i].person],
      hands: [probe.hand, others[i].hand],
      traits: [probe.template.traits, templates[i].traits],
      fitted: Number(probe.fitted) + Number(others[i].fitted),
    }));
  });
  return measured.flat();
}
