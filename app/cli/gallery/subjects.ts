import type { Command } from 'commander';
import type { AuditEntry } from '../../../db/tables/audit.js';
import { naturalOrder } from '../../../research/datasets/labels.js';
import { addCommand, wholeNumber } from '../options.js';
import { note, print } from '../output.js';
import { ACTOR, addGalleryOptions, type GalleryFlags, withGallery } from './options.js';
import { counted, oneLine, who } from './text.js';

async function list(flags: GalleryFlags & { search?: string }): Promise<void> {
  const { subjects } = await withGallery(flags, (gallery) => gallery.list({ search: flags.search }));
  const hands = subjects
    .sort((a, b) => naturalOrder(a.subject, b.subject))
    .flatMap(({ subject, hands }) => hands.map((hand) => ({ subject, ...hand })));
  const lines = hands.map(({ subject, hand, samples }) => `${who(subject, hand)}: ${counted(samples, 'sample')}`);
  print(flags, hands, lines.join('\n') || (flags.search ? 'No name contains that.' : 'Nobody is enrolled.'));
}

async function show(subject: string, flags: GalleryFlags): Promise<void> {
  const details = await withGallery(flags, (gallery) => gallery.subject(subject));
  const lines = details.samples.map(
    ({ id, hand, quality, enrolledAt }) =>
      `  sample ${id}: ${hand ? `${hand} hand, ` : ''}quality ${quality.toFixed(0)}, enrolled ${enrolledAt}`,
  );
  print(
    flags,
    details,
    [`${oneLine(details.subject)} (#${details.pseudonym} in the audit trail)`, ...lines].join('\n'),
  );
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

function auditLine({
  at,
  action,
  outcome,
  actor,
  pseudonym,
  subject,
  hand,
  sampleId,
  score,
  detail,
}: AuditEntry): string {
  const facts = [
    pseudonym !== null && `subject #${pseudonym}`,
    subject && JSON.stringify(subject),
    hand,
    sampleId !== null && `sample ${sampleId}`,
    score !== null && `score ${score}`,
    detail,
    actor && `by ${actor}`,
  ];
  return oneLine(`${at}  ${action.padEnd(8)}  ${outcome.padEnd(9)}  ${facts.filter(Boolean).join(', ')}`.trimEnd());
}

interface AuditFlags extends GalleryFlags {
  readonly limit: number;
  readonly before?: number;
  readonly subject?: string;
  readonly pseudonym?: number;
  readonly action?: string;
  readonly names?: boolean;
}

async function audit(flags: AuditFlags): Promise<void> {
  const { entries, next } = await withGallery(flags, (gallery) => gallery.audit(flags));
  print(flags, entries, entries.map(auditLine).join('\n') || 'No events.');
  if (next !== null) note(`There are older events: add --before ${next}, or raise --limit.`);
}

export function addSubjectCommands(program: Command): void {
  const add = (usage: string, description: string, ...examples: string[]): Command =>
    addGalleryOptions(addCommand(program, usage, description, ...examples));

  add('list', 'list the enrolled hands', 'list').option('--search <text>', 'only names that contain this').action(list);
  add('show <subject>', "list a subject's samples", 'show subject-17').action(show);
  add('remove <subject>', 'erase a subject, or one of their samples', 'remove subject-17')
    .option('--sample <id>', 'erase only this sample; "show" gives the ids', wholeNumber(1))
    .action(remove);
  add(
    'export <subject>',
    'write all that is stored on a subject to a folder, unencrypted',
    'export subject-17 --out subject-17',
  )
    .option('--out <dir>', 'a new or empty folder (default: veingraph-export-<number>)')
    .action(exportSubject);
  add('audit', 'read the audit trail, newest first', 'audit --subject subject-17')
    .option('--limit <count>', 'how many events to show', wholeNumber(1), 100)
    .option('--before <id>', 'only events older than this one', wholeNumber(1))
    .option('--subject <name>', 'only the events of this subject')
    .option(
      '--pseudonym <number>',
      'only the events of the subject with this number, who may be erased',
      wholeNumber(1),
    )
    .option('--action <name>', 'only this kind of event, such as enroll, verify, identify or remove')
    .option('--names', 'show the names of subjects who are still enrolled')
    .action(audit);
}
