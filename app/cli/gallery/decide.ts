import type { Command } from 'commander';
import type { Hand } from '../../../db/names.js';
import type { Identification } from '../../../verify/identify.js';
import { DEFAULT_TOP, MAX_TOP } from '../../../verify/limits.js';
import { addCommand, fmrOption, fpirOption, modelOption, wholeNumber } from '../options.js';
import { EXIT, print } from '../output.js';
import { ACTOR, addGalleryOptions, type GalleryFlags, handOption, withGallery, workersFor } from './options.js';
import { exitCodeOf, gravest, refusalFields, refusalText } from './refusals.js';
import { oneLine, who } from './text.js';

async function verify(
  subject: string,
  image: string,
  flags: GalleryFlags & { fmr: number; hand?: Hand },
): Promise<void> {
  const result = await withGallery(flags, (gallery) =>
    gallery.verify(subject, image, { fmr: flags.fmr, hand: flags.hand, actor: ACTOR }),
  );
  const verdict = result.match
    ? `Match: ${who(result.subject, result.hand)}`
    : `No match: not ${who(result.subject, null)}`;
  print(flags, result, `${verdict} (score ${result.score.toFixed(1)}, threshold ${result.threshold.toFixed(1)})`);
  process.exitCode = result.match ? EXIT.success : EXIT.noMatch;
}

/** Names only those who passed, unless the user asked for candidates: the nearest stranger is no suspect. */
function describe({ match, ambiguous, candidates, threshold }: Identification, listAll: boolean): string {
  const listed = listAll ? candidates : candidates.filter(({ score }) => score >= threshold);
  const names = listed
    .map(({ subject, hand, score }) => `${who(subject, hand)} (score ${score.toFixed(1)})`)
    .join('; ');
  if (ambiguous) return `ambiguous, several subjects pass the threshold of ${threshold.toFixed(1)}: ${names}`;
  if (match !== null) return listAll ? `${oneLine(match)}; candidates: ${names}` : names;
  if (candidates.length === 0) return 'no match, nobody is enrolled';
  const verdict = `no match (best score ${candidates[0].score.toFixed(1)}, threshold ${threshold.toFixed(1)})`;
  return listAll ? `${verdict}; candidates: ${names}` : verdict;
}

async function identify(
  images: string[],
  flags: GalleryFlags & { fpir: number; top: number },
  command: Command,
): Promise<void> {
  const [{ pMapIterable }, { CALLS_A_THREAD, refusalOf }] = await Promise.all([
    import('p-map'),
    import('../../../enroll/batch.js'),
  ]);
  const listAll = command.getOptionValueSource('top') !== 'default';
  const options = { fpir: flags.fpir, top: flags.top, actor: ACTOR };
  const codes: number[] = [];
  await withGallery(
    flags,
    async (gallery) => {
      const concurrency = (await gallery.recogniser()).threads * CALLS_A_THREAD;
      const searches = pMapIterable(
        images,
        async (image) => ({ image, result: await gallery.identify(image, options).catch(refusalOf) }),
        { concurrency },
      );
      for await (const { image, result } of searches) {
        if ('error' in result) {
          print(
            flags,
            { image, match: null, candidates: [], ...refusalFields(result) },
            oneLine(refusalText(image, result.error.message)),
          );
          codes.push(exitCodeOf(result));
        } else {
          print(flags, { image, ...result }, `${oneLine(image)}: ${describe(result, listAll)}`);
          codes.push(result.match === null ? EXIT.noMatch : EXIT.success);
        }
      }
    },
    { workers: workersFor(images.length) },
  );
  process.exitCode = gravest(codes);
}

export function addDecisionCommands(program: Command): void {
  addGalleryOptions(
    addCommand(
      program,
      'verify <subject> <image>',
      'decide whether an image shows a hand of this subject (1:1)',
      'verify subject-17 probe.png',
    )
      .addOption(handOption('compare with this hand only'))
      .addOption(fmrOption())
      .addOption(modelOption()),
  ).action(verify);

  addGalleryOptions(
    addCommand(
      program,
      'identify <image...>',
      'find whose hand each image shows (1:N), one line an image',
      'identify probe.png --top 3',
    )
      .option('--top <k>', 'how many candidates to list', wholeNumber(1, MAX_TOP), DEFAULT_TOP)
      .addOption(fpirOption())
      .addOption(modelOption()),
  ).action(identify);
}
