/** Commands on images alone, with no gallery. */
import type { Command } from 'commander';
import type { InspectOptions } from '../../../research/inspect/inspect.js';
import { UnusableCaptureError } from '../../../src/util/errors.js';
import { aimLines } from '../../shared/aim.js';
import { addCommand, fmrOption, modelOption, roiOption } from '../options.js';
import { EXIT, note, print, scoreAndThreshold } from '../output.js';
import { addSynthCommand } from './synth.js';

function addCompareCommand(program: Command): void {
  addCommand(
    program,
    'compare <image> <other>',
    'tell whether two images show the same hand',
    'compare monday.png friday.png',
  )
    .addOption(modelOption())
    .addOption(fmrOption())
    .addOption(roiOption())
    .action(
      async (image: string, other: string, flags: { model: string; fmr: number; roi?: boolean; json?: boolean }) => {
        const { openRecogniser } = await import('../../../src/engine/open.js');
        const { compareImages } = await import('../../../verify/compare.js');
        const result = await compareImages(await openRecogniser({ model: flags.model }), image, other, {
          fmr: flags.fmr,
          roi: flags.roi,
        });
        print(
          flags,
          result,
          `${result.match ? 'Match' : 'No match'}: ${scoreAndThreshold(result.score, result.threshold)}`,
        );
        process.exitCode = result.match ? EXIT.success : EXIT.noMatch;
      },
    );
}

function addInspectCommand(program: Command): void {
  addCommand(
    program,
    'inspect <image> [other]',
    'measure an image and draw each stage, and for two images their matched nodes',
    'inspect monday.png friday.png --out stages',
  )
    .requiredOption('--out <dir>', 'folder for the pictures')
    .addOption(modelOption())
    .addOption(roiOption())
    .action(async (image: string, other: string | undefined, flags: InspectOptions & { json?: boolean }) => {
      const { inspect } = await import('../../../research/inspect/inspect.js');
      const { out, model, roi } = flags;
      const result = await inspect(other === undefined ? [image] : [image, other], { out, model, roi }).catch(
        (error) => {
          if (error.measures) note(aimLines({ ...error, quality: null }).join('\n'));
          if (error instanceof UnusableCaptureError) note(`The pictures in ${out} show what was found.`);
          throw error;
        },
      );
      const lines = result.images.flatMap(({ quality, nodes, edges, measures }, k) => [
        `${[image, other][k]}: quality ${quality}, ${nodes} nodes, ${edges} edges`,
        ...aimLines({ reason: null, advice: null, quality, measures }),
      ]);
      if (result.score !== undefined)
        lines.push(`Score ${result.score.toFixed(1)}, ${result.matchedNodes} nodes matched`);
      print(flags, result, [...lines, ...result.pictures].join('\n'));
    });
}

export function addImageCommands(program: Command): void {
  addCompareCommand(program);
  addInspectCommand(program);
  addSynthCommand(program);
}
