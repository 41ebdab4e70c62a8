import { type AttemptCount, subjectBucket } from '../../../db/tables/attempts.js';
import type { SubjectDetails, SubjectQuery, SubjectSummary } from '../../../db/tables/subject-list.js';
import { localTime } from '../../../gallery/dates.js';
import type { Gallery } from '../../../gallery/gallery.js';
import { naturalOrder } from '../../../research/datasets/labels.js';
import { wholeNumber } from '../options.js';
import { counted, oneLine, print, who } from '../output.js';
import { ACTOR, galleryCommand, type GalleryFlags, galleryModelOption, withGallery } from './options.js';

/** What is recorded with a subject beyond the usual. Details are quoted, so that none can pass for a real field. */
function remarksOn(summary: SubjectSummary, failures: AttemptCount): { fields: object; texts: string[] } {
  const { status, starts, until, groups, cards, details, struggle } = summary;
  const stated = Object.entries(details).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  const failed = { count: failures.count, until: new Date(failures.resetsAt).toISOString() };
  const remarks = Object.entries({
    status: status !== 'active' && status,
    struggle:
      struggle !== undefined &&
      `of the last ${struggle.matches} matches, ${struggle.nearThreshold} near the threshold and ${struggle.secondTries} at a second try`,
    starts: starts !== null && `starts ${localTime(starts)}`,
    until: until !== null && `until ${localTime(until)}`,
    groups: groups.length > 0 && `in ${groups.join(', ')}`,
    cards: cards.length > 0 && `${cards.length > 1 ? 'cards' : 'card'} ${cards.join(', ')}`,
    failedAttempts:
      failed.count > 0 &&
      `${counted(failed.count, 'failed verification')}, counted towards a lock until ${localTime(failed.until)}`,
    details: stated.length > 0 && `details: ${stated.join(', ')}`,
  }).filter((remark): remark is [string, string] => remark[1] !== false);
  const values: Record<string, unknown> = { ...summary, failedAttempts: failed };
  return {
    fields: Object.fromEntries(remarks.map(([field]) => [field, values[field]])),
    texts: remarks.map(([, text]) => oneLine(text)),
  };
}

const NO_HAND = { hand: null, samples: 0 };

async function list(flags: GalleryFlags & SubjectQuery): Promise<void> {
  const { search, group, unenrolled, struggling } = flags;
  const hands = await withGallery(flags, async (gallery) => {
    const { subjects } = await gallery.list({ search, group, unenrolled, struggling });
    subjects.sort((a, b) => naturalOrder(a.subject, b.subject));
    const failures = await gallery.attempts.readAll(subjects.map(({ subject }) => subjectBucket(subject)));
    return subjects.flatMap((summary, index) =>
      (summary.hands.length > 0 ? summary.hands : [NO_HAND]).map((hand) => ({
        subject: summary.subject,
        ...hand,
        ...remarksOn(summary, failures[index]),
      })),
    );
  });
  const lines = hands.map(({ subject, hand, samples, texts }) =>
    [`${who(subject, hand)}: ${samples > 0 ? counted(samples, 'sample') : 'no hand yet'}`, ...texts].join('; '),
  );
  if (struggling && hands.length > 0) lines.push('Enrol these hands again, or add the other hand.');
  print(
    flags,
    hands.map(({ subject, hand, samples, fields }) => ({ subject, hand, samples, ...fields })),
    lines.join('\n') || (search || group || unenrolled || struggling ? 'No subject fits that.' : 'Nobody is enrolled.'),
  );
}

async function listGroups(flags: GalleryFlags): Promise<void> {
  const groups = await withGallery(flags, (gallery) => gallery.groups());
  const lines = groups.map(({ group, subjects }) => `${oneLine(group)}: ${counted(subjects, 'subject')}`);
  print(flags, groups, lines.join('\n') || 'No subject is in a group.');
}

/** Prints the record that `job` leaves. */
export async function printSubject(
  flags: GalleryFlags,
  job: (gallery: Gallery) => Promise<SubjectDetails>,
): Promise<void> {
  const { details, fields, texts } = await withGallery(flags, async (gallery) => {
    const details = await job(gallery);
    return { details, ...remarksOn(details, await gallery.attempts.read(subjectBucket(details.subject))) };
  });
  const samples = details.samples.map(
    ({ id, hand, quality, enrolledAt }) =>
      `sample ${id}: ${hand ? `${hand} hand, ` : ''}quality ${quality.toFixed(0)}, enrolled ${localTime(enrolledAt)}`,
  );
  const title = `${oneLine(details.subject)} (#${details.pseudonym} in the audit trail)`;
  print(flags, { ...details, ...fields }, [title, ...texts, ...samples].join('\n  '));
}

async function rename(subject: string, name: string, flags: GalleryFlags & { force?: boolean }): Promise<void> {
  await printSubject(flags, (gallery) => gallery.rename(subject, name, { force: flags.force, actor: ACTOR }));
}

async function remove(subject: string, flags: GalleryFlags & { sample?: number }): Promise<void> {
  const { sample } = flags;
  const removal = await withGallery(flags, (gallery) =>
    sample === undefined
      ? gallery.remove(subject, { actor: ACTOR })
      : gallery.removeSample(subject, sample, { actor: ACTOR }),
  );
  const name = oneLine(removal.subject);
  print(
    flags,
    removal,
    removal.samplesLeft > 0
      ? `Erased sample ${sample} of ${name}, who has ${counted(removal.samplesLeft, 'sample')} left.`
      : `Erased ${name} and ${counted(removal.samplesRemoved, 'sample')}. The audit trail knows them only as #${removal.pseudonym}.`,
  );
}

async function exportSubject(subject: string, flags: GalleryFlags & { out?: string }): Promise<void> {
  const { writeExport } = await import('./export-folder.js');
  const data = await withGallery(flags, (gallery) => gallery.export(subject, { actor: ACTOR }));
  const folder = flags.out ?? `veingraph-export-${data.pseudonym}`;
  const files = await writeExport(data, folder);
  print(
    flags,
    { subject: data.subject, folder, files },
    `Wrote ${counted(data.samples.length, 'sample')} of ${oneLine(data.subject)} to ${folder}. These files are not encrypted.`,
  );
}

export const commands = [
  galleryCommand('list', 'list the enrolled hands', 'list --search muller')
    .option(
      '--search <text>',
      'only the holder of this card, and those with these words in their name or details, in any order and spelling of accents',
    )
    .option('--group <name>', 'only the members of this group')
    .option('--unenrolled', 'only those who have no hand yet')
    .option('--struggling', 'only those whose recent matches were often near the threshold, or took a second try')
    .action(list),
  galleryCommand('groups', 'list the groups, with their sizes', 'groups').action(listGroups),
  galleryCommand('show <subject>', "show a subject's record and samples", 'show subject-17').action(
    (subject: string, flags: GalleryFlags) => printSubject(flags, (gallery) => gallery.subject(subject)),
  ),
  galleryCommand('rename <subject> <name>', 'give a subject another name', 'rename subject-17 subject-71')
    .option('--force', "allow a name that looks like another subject's")
    .action(rename),
  galleryCommand('remove <subject>', 'erase a subject, or one of their samples', 'remove subject-17')
    .option('--sample <id>', 'erase only this sample; "show" gives the ids', wholeNumber(1))
    .with(galleryModelOption)
    .action(remove),
  galleryCommand(
    'export <subject>',
    'write all that is stored on a subject to a folder, unencrypted',
    'export subject-17 --out subject-17',
  )
    .option('--out <dir>', 'a new or empty folder (default: veingraph-export-<number>)')
    .action(exportSubject),
];
