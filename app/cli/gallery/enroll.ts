import type { Command } from 'commander';
import { type Hand, normalName } from '../../../db/names.js';
import type { BatchOutcome } from '../../../enroll/batch.js';
import type { DatasetOptions, LeftOut } from '../../../research/datasets/types.js';
import { InputError } from '../../../src/util/errors.js';
import { addCommand, modelOption } from '../options.js';
import { EXIT, print, withProgress } from '../output.js';
import { addDatasetOptions, openDataset } from '../reports/dataset-options.js';
import { ACTOR, addGalleryOptions, type GalleryFlags, handOption, withGallery, workersFor } from './options.js';
import { exitCodeOf, gravest, refusalFields, refusalText } from './refusals.js';
import { counted, oneLine, who } from './text.js';

interface EnrollFlags extends GalleryFlags, DatasetOptions {
  readonly hand?: Hand;
  readonly from?: string;
  readonly force?: boolean;
}

interface Row {
  readonly subject: string;
  readonly hand: Hand | null;
  readonly image: string;
  /** The image as the user named it. */
  readonly key: string;
  readonly line?: number;
}

async function rowsOf(
  subject: string | undefined,
  images: string[],
  flags: EnrollFlags,
): Promise<{ rows: Row[]; bad: LeftOut[] }> {
  if (flags.from === undefined) {
    if (subject === undefined || images.length === 0)
      throw new InputError('Give a subject and at least one image, or --from.');
    return {
      rows: images.map((image) => ({ subject: normalName(subject), hand: flags.hand ?? null, image, key: image })),
      bad: [],
    };
  }
  if (subject !== undefined) throw new InputError('Give either a subject and images, or --from, not both.');
  const { rows, leftOut } = await openDataset(flags.from, flags);
  return {
    rows: rows.map(({ subject, hand, path, key, line }) => ({
      subject,
      hand: hand ?? flags.hand ?? null,
      image: path,
      key,
      line: line ?? undefined,
    })),
    bad: leftOut.filter(({ bad }) => bad),
  };
}

function report(outcomes: BatchOutcome<Row>[], bad: LeftOut[], flags: EnrollFlags): void {
  const stored = outcomes.flatMap((outcome) =>
    'enrolment' in outcome ? { image: outcome.item.key, ...outcome.enrolment } : [],
  );
  const refusals = outcomes.flatMap((outcome) => ('error' in outcome ? outcome : []));
  const refused = [
    ...bad.map(({ key, line, reason }) => ({
      image: key,
      line: line ?? undefined,
      error: reason,
      reason: 'bad-input',
    })),
    ...refusals.map(({ item, ...refusal }) => ({
      image: item.key,
      line: item.line,
      subject: item.subject,
      hand: item.hand,
      ...refusalFields(refusal),
    })),
  ].sort((a, b) => (a.line ?? 0) - (b.line ?? 0));

  const known = stored.filter(({ alreadyStored }) => alreadyStored).length;
  const forceable = refused.some(({ reason }) => reason === 'duplicate' || reason === 'disagrees');
  const lines = [
    ...(flags.from === undefined ? stored : []).map(
      ({ image, subject, hand, quality, alreadyStored }) =>
        `${oneLine(image)}: ${alreadyStored ? 'already stored' : 'stored'} for ${who(subject, hand)} (quality ${quality.toFixed(0)})`,
    ),
    ...refused.map(({ image, line, error }) =>
      oneLine(`Refused ${line ? `line ${line}, ` : ''}${refusalText(image, error)}`),
    ),
    `${counted(stored.length - known, 'sample')} stored, ${known ? `${known} there already, ` : ''}${refused.length} refused.`,
    ...(forceable
      ? ['If you are sure that the labels are right, --force stores a duplicate or disagreeing sample.']
      : []),
  ];
  print(flags, { stored, refused }, lines.join('\n'));
  process.exitCode = gravest([...bad.map(() => EXIT.error), ...refusals.map(exitCodeOf)]);
}

export function addEnrollCommand(program: Command): void {
  const command = addCommand(
    program,
    'enroll [subject] [image...]',
    'store images of one hand of a subject, or all of a manifest or folder',
    'enroll subject-17 first.png second.png --hand left',
    'enroll --from staff.csv',
  )
    .addOption(handOption('which hand the images show (default: whichever enrolled hand they match)'))
    .option('--from <manifest|folder>', 'enrol every image of a manifest or a dataset folder')
    .option('--force', "store a hand that is another subject's, or that disagrees with its other samples")
    .addOption(modelOption());
  addGalleryOptions(addDatasetOptions(command)).action(
    async (subject: string | undefined, images: string[], flags: EnrollFlags) => {
      const { rows, bad } = await rowsOf(subject, images, flags);
      const options = { force: flags.force, actor: ACTOR };
      const outcomes = await withGallery(
        flags,
        (gallery) =>
          flags.from === undefined
            ? gallery.enrollMany(rows, options)
            : withProgress((progress) => gallery.enrollMany(rows, { ...options, progress })),
        { create: true, workers: workersFor(rows.length) },
      );
      report(outcomes, bad, flags);
    },
  );
}
