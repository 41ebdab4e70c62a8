import { type Command, Option } from 'commander';
import type { SubjectDetails, SubjectSummary } from '../../../db/tables/subjects.js';
import { naturalOrder } from '../../../research/datasets/labels.js';
import { addCommand, wholeNumber } from '../options.js';
import { oneLine, print } from '../output.js';
import {
  ACTOR,
  addGalleryOptions,
  type GalleryFlags,
  galleryModelOption,
  keyValues,
  repeated,
  withGallery,
} from './options.js';
import { counted, who } from './text.js';

/** What is recorded with a subject beyond the usual. */
function remarksOn({ status, until, groups, details }: SubjectSummary): { fields: object; texts: string[] } {
  const stated = Object.entries(details);
  return {
    fields: {
      ...(status !== 'active' && { status }),
      ...(until !== null && { until }),
      ...(groups.length > 0 && { groups }),
      ...(stated.length > 0 && { details }),
    },
    texts: [
      ...(status === 'active' ? [] : [status]),
      ...(until === null ? [] : [`until ${until}`]),
      ...(groups.length === 0 ? [] : [`in ${groups.join(', ')}`]),
      ...stated.map(([name, value]) => `${name}: ${value}`),
    ].map(oneLine),
  };
}

async function list(flags: GalleryFlags & { search?: string; group?: string }): Promise<void> {
  const { search, group } = flags;
  const { subjects } = await withGallery(flags, (gallery) => gallery.list({ search, group }));
  const hands = subjects
    .sort((a, b) => naturalOrder(a.subject, b.subject))
    .flatMap((summary) => summary.hands.map((hand) => ({ subject: summary.subject, ...hand, ...remarksOn(summary) })));
  const lines = hands.map(({ subject, hand, samples, texts }) =>
    [`${who(subject, hand)}: ${counted(samples, 'sample')}`, ...texts].join('; '),
  );
  print(
    flags,
    hands.map(({ subject, hand, samples, fields }) => ({ subject, hand, samples, ...fields })),
    lines.join('\n') || (search || group ? 'No subject fits that.' : 'Nobody is enrolled.'),
  );
}

async function listGroups(flags: GalleryFlags): Promise<void> {
  const groups = await withGallery(flags, (gallery) => gallery.groups());
  const lines = groups.map(({ group, subjects }) => `${oneLine(group)}: ${counted(subjects, 'subject')}`);
  print(flags, groups, lines.join('\n') || 'No subject is in a group.');
}

function printSubject(flags: GalleryFlags, details: SubjectDetails): void {
  const samples = details.samples.map(
    ({ id, hand, quality, enrolledAt }) =>
      `sample ${id}: ${hand ? `${hand} hand, ` : ''}quality ${quality.toFixed(0)}, enrolled ${enrolledAt}`,
  );
  const title = `${oneLine(details.subject)} (#${details.pseudonym} in the audit trail)`;
  print(flags, details, [title, ...remarksOn(details).texts, ...samples].join('\n  '));
}

async function show(subject: string, flags: GalleryFlags): Promise<void> {
  printSubject(flags, await withGallery(flags, (gallery) => gallery.subject(subject)));
}

async function rename(subject: string, name: string, flags: GalleryFlags & { force?: boolean }): Promise<void> {
  const options = { force: flags.force, actor: ACTOR };
  printSubject(flags, await withGallery(flags, (gallery) => gallery.rename(subject, name, options)));
}

interface UpdateFlags extends GalleryFlags {
  readonly detail?: Record<string, string>;
  readonly until?: string | false;
  readonly suspend?: boolean;
  readonly resume?: boolean;
  readonly group?: string[] | false;
}

async function update(subject: string, flags: UpdateFlags): Promise<void> {
  const changes = {
    details: flags.detail,
    until: flags.until === false ? null : flags.until,
    suspended: flags.resume ? false : flags.suspend,
    groups: flags.group === false ? [] : flags.group,
  };
  printSubject(flags, await withGallery(flags, (gallery) => gallery.update(subject, changes, { actor: ACTOR })));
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

export function addSubjectCommands(program: Command): void {
  const add = (usage: string, description: string, ...examples: string[]): Command =>
    addGalleryOptions(addCommand(program, usage, description, ...examples));

  add('list', 'list the enrolled hands', 'list --search muller')
    .option('--search <text>', 'only those whose name or details contain this, whatever the accents and case')
    .option('--group <name>', 'only the members of this group')
    .action(list);
  add('groups', 'list the groups, with their sizes', 'groups').action(listGroups);
  add('show <subject>', "show a subject's record and samples", 'show subject-17').action(show);
  add('rename <subject> <name>', 'give a subject another name', 'rename subject-17 subject-71')
    .option('--force', "allow a name that looks like another subject's")
    .action(rename);
  add(
    'update <subject>',
    "change a subject's details, end date, suspension or groups",
    'update subject-17 --detail department=Stores --group staff --group warehouse',
    'update visitor-3 --until 2030-06-30',
  )
    .option('--detail <name=value>', 'set a short text, or delete it with no value; can be repeated', keyValues)
    .option('--until <date>', 'the last day, or moment, on which they match')
    .option('--no-until', 'remove the end date')
    .addOption(new Option('--suspend', 'never match until resumed').conflicts('resume'))
    .option('--resume', 'end a suspension')
    .option('--group <name>', 'their groups from now on; repeat it for each', repeated)
    .option('--no-group', 'take them out of all groups')
    .action(update);
  add('remove <subject>', 'erase a subject, or one of their samples', 'remove subject-17')
    .option('--sample <id>', 'erase only this sample; "show" gives the ids', wholeNumber(1))
    .addOption(galleryModelOption())
    .action(remove);
  add(
    'export <subject>',
    'write all that is stored on a subject to a folder, unencrypted',
    'export subject-17 --out subject-17',
  )
    .option('--out <dir>', 'a new or empty folder (default: veingraph-export-<number>)')
    .action(exportSubject);
}
