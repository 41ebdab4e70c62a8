/** Commands on images alone, with no gallery. */
import { UnusableCaptureError } from '../../../src/util/errors.js';
import { aimLines } from '../../shared/aim.js';
import { command } from '../command.js';
import { fmrOption, modelOption, roiOption } from '../options.js';
import { EXIT, note, print, scoreAndThreshold } from '../output.js';

type ImageFlags = { model: string; roi?: boolean; json?: boolean };

async function compare(image: string, other: string, flags: ImageFlags & { fmr: number }): Promise<void> {
  const { model, fmr, roi } = flags;
  const { openRecogniser } = await import('../../../src/engine/open.js');
  const { compareImages } = await import('../../../verify/compare.js');
  const result = await compareImages(await openRecogniser({ model }), image, other, { fmr, roi });
  const scores = scoreAndThreshold(result.score, result.threshold);
  print(flags, result, `${result.match ? 'Match' : 'No match'}: ${scores}`);
  process.exitCode = result.match ? EXIT.success : EXIT.noMatch;
}

async function inspect(image: string, other: string | undefined, flags: ImageFlags & { out: string }): Promise<void> {
  const research = await import('../../../research/inspect/inspect.js');
  const { out, model, roi } = flags;
  const images = other === undefined ? [image] : [image, other];
  const result = await research.inspect(images, { out, model, roi }).catch((error) => {
    if (error.measures) note(aimLines({ ...error, quality: null }).join('\n'));
    if (error instanceof UnusableCaptureError) note(`The pictures in ${out} show what was found.`);
    throw error;
  });
  const lines = result.images.flatMap(({ quality, nodes, edges, measures }, k) => [
    `${images[k]}: quality ${quality}, ${nodes} nodes, ${edges} edges`,
    ...aimLines({ reason: null, advice: null, quality, measures }),
  ]);
  if (result.score !== undefined) lines.push(`Score ${result.score.toFixed(1)}, ${result.matchedNodes} nodes matched`);
  print(flags, result, [...lines, ...result.pictures]);
}

export const commands = [
  command('compare <image> <other>', 'tell whether two images show the same hand', 'compare monday.png friday.png')
    .with(modelOption(), fmrOption, roiOption)
    .action(compare),
  command(
    'inspect <image> [other]',
    'measure an image and draw each stage, and for two images their matched nodes',
    'inspect monday.png friday.png --out stages',
  )
    .requiredOption('--out <dir>', 'folder for the pictures')
    .with(modelOption(), roiOption)
    .action(inspect),
];
