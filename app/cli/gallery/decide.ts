import type { Command } from 'commander';
import type { Hand } from '../../../db/names.js';
import type { Refusal } from '../../../enroll/batch.js';
import { MAX_FRAMES } from '../../../src/engine/limits.js';
import type { Presented } from '../../../src/engine/types.js';
import type { Identification } from '../../../verify/identify.js';
import { DEFAULT_TOP, MAX_TOP } from '../../../verify/limits.js';
import type { DenialReason } from '../../../verify/probe.js';
import { command } from '../command.js';
import { fmrOption, fpirOption, roiOption, wholeNumber } from '../options.js';
import {
  EXIT,
  exitCodeOf,
  gravest,
  oneLine,
  print,
  refusalFields,
  refusalText,
  scoreAndThreshold,
  scoreText,
  who,
} from '../output.js';
import {
  ACTOR,
  type GalleryFlags,
  galleryModelOption,
  galleryOptions,
  groupOption,
  groupsOf,
  handOption,
  withGallery,
  withGalleryAs,
  workersFor,
} from './options.js';

interface DecisionFlags extends GalleryFlags {
  readonly group?: string[];
  readonly fmr: number;
  readonly roi?: boolean;
}

/** An image's file, or those of a burst. */
type Probe = string | string[];

const DENIALS: Record<DenialReason, string> = {
  'different-hands': 'the frames show different hands',
  'shared-pattern': 'the capture resembles many hands; look for shadows, dirt on the glass, or gloves',
  suspended: 'the subject is suspended',
  expired: "the subject's end date has passed",
  'not-started': "the subject's start date has not come",
  'wrong-clock': 'the clock is behind the audit trail; see "veingraph clock"',
  'not-in-group': 'the subject is in none of these groups',
};

const framesText = ({ frames }: Presented): string =>
  frames.given > 1 ? `, ${frames.used} of ${frames.given} frames used` : '';

async function verify(subject: string, images: string[], flags: DecisionFlags & { hand?: Hand }): Promise<void> {
  const { fmr, hand, roi } = flags;
  const result = await withGallery(flags, async (gallery) => {
    const options = { fmr, hand, roi, groups: await groupsOf(gallery, flags.group), actor: ACTOR };
    return gallery.verify(subject, images.length === 1 ? images[0] : images, options);
  });
  const verdict = result.match
    ? `Match: ${who(result.subject, result.hand)}`
    : `No match: ${result.reason ? DENIALS[result.reason] : `not ${who(result.subject, null)}`}`;
  print(flags, result, `${verdict} (${scoreAndThreshold(result.score, result.threshold)}${framesText(result)})`);
  process.exitCode = result.match ? EXIT.success : EXIT.noMatch;
}

/** Names only those who passed, unless the user asked for candidates, so that a near miss is not read as a match. */
function describe({ match, ambiguous, reason, candidates, threshold }: Identification, listAll: boolean): string {
  const listed = listAll ? candidates : candidates.filter(({ score }) => score >= threshold);
  const names = listed
    .map(
      ({ subject, hand, score, status }) =>
        `${who(subject, hand)} (score ${scoreText(score, threshold)}${status ? `, ${status}` : ''})`,
    )
    .join('; ');
  if (ambiguous) return `ambiguous, several subjects pass the threshold of ${threshold.toFixed(1)}: ${names}`;
  if (match !== null) return listAll ? `${oneLine(match)}; candidates: ${names}` : names;
  if (reason) return `no match, ${DENIALS[reason]}${names && `: ${names}`}`;
  if (candidates.length === 0) return 'no match, nobody to search among';
  const verdict = `no match (best ${scoreAndThreshold(candidates[0].score, threshold)})`;
  return listAll ? `${verdict}; candidates: ${names}` : verdict;
}

/** Prints one line, and returns its exit code. */
function report(flags: GalleryFlags, probe: Probe, result: Identification | Refusal, listAll: boolean): number {
  const about = typeof probe === 'string' ? { image: probe } : { image: probe[0], images: probe };
  if ('error' in result) {
    const text = typeof probe === 'string' ? refusalText(probe, result.error.message) : result.error.message;
    print(flags, { ...about, match: null, candidates: [], ...refusalFields(result) }, oneLine(text));
    return exitCodeOf(result);
  }
  print(flags, { ...about, ...result }, `${oneLine(about.image)}: ${describe(result, listAll)}${framesText(result)}`);
  return result.match === null ? EXIT.noMatch : EXIT.success;
}

async function identify(
  images: string[],
  flags: DecisionFlags & { fpir: number; top: number; burst?: boolean },
  called: Command,
): Promise<void> {
  const [{ pMapIterable }, { CALLS_PER_THREAD, refusalOf }] = await Promise.all([
    import('p-map'),
    import('../../../enroll/batch.js'),
  ]);
  const listAll = called.getOptionValueSource('top') !== 'default';
  const { fpir, fmr, top, roi } = flags;
  const probes: Probe[] = flags.burst ? [images] : images;
  const workers = workersFor(probes.length);
  const codes: number[] = [];
  await withGalleryAs(flags, { workers }, async (gallery) => {
    const options = { fpir, fmr, top, roi, groups: await groupsOf(gallery, flags.group), actor: ACTOR };
    // A model that does not load is the command's fault, and not each image's.
    const loading = gallery.recogniser();
    async function search(probe: Probe): Promise<{ probe: Probe; result: Identification | Refusal }> {
      const [result] = await Promise.all([gallery.identify(probe, options).catch(refusalOf), loading]);
      return { probe, result };
    }
    const searches = pMapIterable(probes, search, { concurrency: Math.max(1, workers) * CALLS_PER_THREAD });
    for await (const { probe, result } of searches) codes.push(report(flags, probe, result, listAll));
  });
  process.exitCode = gravest(codes);
}

const decisionOptions = [groupOption('match only members of this group'), fmrOption, roiOption, galleryModelOption];

export const commands = [
  command(
    'verify <subject> <image...>',
    `decide whether an image, or a burst of up to ${MAX_FRAMES}, shows a hand of the subject with this card or name (1:1)`,
    'verify subject-17 probe.png',
    'verify -- "$name" frame-*.png',
  )
    .with(handOption('compare with this hand only'), decisionOptions, galleryOptions)
    .action(verify),
  command(
    'identify <image...>',
    'find whose hand each image shows (1:N), one line per image',
    'identify probe.png --top 3',
    'identify --burst frame-*.png',
  )
    .option('--burst', `take the images, up to ${MAX_FRAMES}, as frames of one presentation`)
    .option('--top <k>', 'how many candidates to list', wholeNumber(1, MAX_TOP), DEFAULT_TOP)
    .with(fpirOption, decisionOptions, galleryOptions)
    .action(identify),
];
