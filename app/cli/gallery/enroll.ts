import { groupBy } from '../../../src/util/group-by.js';
import type { BatchOutcome } from '../../../enroll/batch.js';
import type { Enrolment } from '../../../enroll/enroller.js';
import { EnrolmentConflictError } from '../../../enroll/errors.js';
import { ENROLMENT_QUALITY } from '../../../src/image/quality.js';
import { WELL_ENROLLED_SAMPLES } from '../../../verify/limits.js';
import { command } from '../command.js';
import { roiOption, wholeNumber } from '../options.js';
import {
  counted,
  EXIT,
  exitCodeOf,
  gravest,
  oneLine,
  print,
  refusalFields,
  refusalText,
  who,
  withProgress,
} from '../output.js';
import { datasetOptions } from '../reports/dataset-options.js';
import type { Row, RowFlags, Rows } from './enroll-rows.js';
import {
  ACTOR,
  type GalleryFlags,
  galleryModelOption,
  galleryOptions,
  groupOption,
  handOption,
  withGalleryAs,
  workersFor,
} from './options.js';
import { cardOption, detailOption, sheetOptions, startsOption, untilOption } from './record-options.js';

interface EnrollFlags extends GalleryFlags, RowFlags {
  readonly force?: boolean;
  readonly secondHand?: boolean;
  readonly roi?: boolean;
  readonly minQuality: number;
}

/** Which of the hands that were enrolled need more, and why. */
function advice(stored: readonly Enrolment[]): string[] {
  const hands = groupBy(stored, ({ subject, hand }) => who(subject, hand));
  const lines = [...hands].flatMap(([name, own]) => {
    const { presentations, wellEnrolled } = own[own.length - 1];
    const remarks = [
      !wellEnrolled &&
        `Add ${counted(WELL_ENROLLED_SAMPLES - presentations, 'further capture')}, so that it is rejected less often.`,
      !wellEnrolled &&
        own.some(({ samePose }) => samePose) &&
        'Samples of the same pose count once: take the hand away between them, and lay it a little differently.',
      own.some(({ weak }) => weak) && 'Its samples agree only weakly: improve the light, or add the other hand.',
    ].filter(Boolean);
    return remarks.length > 0 ? `${name}: ${remarks.join(' ')}` : [];
  });
  if (lines.length > 0 || hands.size === 0) return lines;
  return [`${hands.size === 1 ? 'The' : 'Every'} hand is well enrolled.`];
}

function report(outcomes: BatchOutcome<Row>[], { bad, ignoredColumns }: Rows, flags: EnrollFlags): void {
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
  const conflicts = refusals.flatMap(({ error }) => (error instanceof EnrolmentConflictError ? error : []));
  const forceable = conflicts.some(({ reason, overridable }) => overridable && reason !== 'widens-access');
  const lines = [
    ...(flags.from === undefined ? stored : []).map(
      ({ image, subject, hand, quality, alreadyStored }) =>
        `${oneLine(image)}: ${alreadyStored ? 'already stored' : 'stored'} for ${who(subject, hand)} (quality ${quality.toFixed(0)})`,
    ),
    ...refused.map(({ image, line, error }) =>
      oneLine(`Refused ${line ? `line ${line}, ` : ''}${refusalText(image, error)}`),
    ),
    `${counted(stored.length - known, 'sample')} stored, ${known ? `${known} there already, ` : ''}${refused.length} refused.`,
    forceable && 'If you are sure that the labels are right, --force stores a sample in spite of a conflict.',
    conflicts.some(({ objections }) => objections.some(({ reason }) => reason === 'second-hand')) &&
      'If you are sure that it is the same person, --second-hand stores their other hand.',
    ...advice(stored),
  ];
  print(flags, { stored, refused, ignoredColumns }, lines);
  process.exitCode = gravest([...bad.map(() => EXIT.error), ...refusals.map(exitCodeOf)]);
}

async function enroll(subject: string | undefined, images: string[], flags: EnrollFlags): Promise<void> {
  const given = await (await import('./enroll-rows.js')).rowsOf(subject, images, flags);
  const { rows } = given;
  const { force, secondHand, roi, minQuality, group: groups, card: cards, starts, until } = flags;
  const options = { force, secondHand, roi, minQuality, actor: ACTOR };
  const outcomes = await withGalleryAs(flags, { create: true, workers: workersFor(rows.length) }, (gallery) =>
    flags.from === undefined
      ? gallery.enrollMany(rows, { ...options, groups, cards, starts, until })
      : withProgress((progress) => gallery.enrollMany(rows, { ...options, progress })),
  );
  report(outcomes, given, flags);
}

export const commands = [
  command(
    'enroll [subject] [image...]',
    'store images of one hand of a subject, or all of a manifest or folder',
    'enroll subject-17 first.png second.png --hand left',
    'enroll --from staff.csv --column subject="Employee No" --column path=Photo --detail-column Name',
  )
    .with(handOption('which hand the images show (default: whichever enrolled hand they match)'))
    .option('--from <manifest|folder>', 'enrol every image of a manifest or a dataset folder')
    .with(detailOption('store a short text with the subject'))
    .with(groupOption('add the subject to this group'))
    .with(cardOption('give the subject this card').conflicts('from'))
    .with(startsOption, untilOption)
    .option('--second-hand', 'the images show the other hand of the person who is enrolled under this name')
    .option('--force', 'store a sample in spite of a conflict with an enrolled hand, name or detail')
    .option('--min-quality <number>', 'refuse captures below this quality', wholeNumber(0, 100), ENROLMENT_QUALITY)
    .with(roiOption, galleryModelOption, sheetOptions('path, subject, hand'), datasetOptions, galleryOptions)
    .action(enroll),
];
