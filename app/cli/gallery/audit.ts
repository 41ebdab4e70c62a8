import { pipeline } from 'node:stream/promises';
import { type Command, Option } from 'commander';
import type { AuditEntry } from '../../../db/tables/audit.js';
import { localTime } from '../../../gallery/dates.js';
import type { AuditQuery, Gallery } from '../../../gallery/gallery.js';
import { InputError } from '../../../src/util/errors.js';
import { command } from '../command.js';
import { wholeNumber } from '../options.js';
import { counted, note, oneLine, print } from '../output.js';
import { ACTOR, galleryCommand, type GalleryFlags, galleryOptions, repeated, withGallery } from './options.js';

interface AuditFlags extends GalleryFlags, Omit<AuditQuery, 'actor' | 'details'> {
  readonly detail?: string[];
  readonly key?: string[];
  readonly csv?: boolean;
}

function auditLine(entry: AuditEntry): string {
  const { at, action, outcome, actor, actorLabel, pseudonym, subject, hand, sampleId, score, detail, count } = entry;
  const facts = [
    pseudonym !== null && `subject #${pseudonym}`,
    subject && JSON.stringify(subject),
    ...Object.entries(entry.details ?? {}).map(([name, text]) => text && `${name}=${JSON.stringify(text)}`),
    hand,
    sampleId !== null && `sample ${sampleId}`,
    score !== null && `score ${score}`,
    entry.quality !== null && `quality ${entry.quality}`,
    detail?.replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, (iso) => localTime(iso)),
    count > 1 && `${count} times`,
    actor && `by ${actor}${actorLabel ? ` (${actorLabel})` : ''}${entry.actorRevoked ? ', since revoked' : ''}`,
  ];
  return oneLine(
    `${localTime(at)}  ${action.padEnd(8)}  ${outcome.padEnd(9)}  ${facts.filter(Boolean).join(', ')}`.trimEnd(),
  );
}

async function writeCsv(gallery: Gallery, query: AuditQuery): Promise<void> {
  const { auditCsv, BYTE_ORDER_MARK } = await import('../../../gallery/audit-csv.js');
  const texts = auditCsv(await gallery.auditPages(query), query);
  // A file must hold names as they are; a terminal must not obey them.
  if (process.stdout.isTTY) {
    for await (const text of texts) print({}, null, text.replace(BYTE_ORDER_MARK, '').trimEnd());
    return;
  }
  await pipeline(texts, process.stdout, { end: false }).catch((error: NodeJS.ErrnoException) => {
    // A reader such as `head` leaves once it has enough.
    if (error.code !== 'EPIPE') throw error;
  });
}

async function audit(flags: AuditFlags): Promise<void> {
  const { subject, pseudonym, action, outcome, key: actor, doors, since, until, before, after, limit, names } = flags;
  const details = flags.detail?.map((name) => name.trim().normalize('NFC'));
  const filter = { subject, pseudonym, action, outcome, actor, doors, since, until };
  const query = { ...filter, before, after, limit, names, details };
  if (flags.csv) return withGallery(flags, (gallery) => writeCsv(gallery, query));
  const { entries, next } = await withGallery(flags, (gallery) => gallery.audit(query));
  print(flags, entries, entries.map(auditLine).join('\n') || 'No events.');
  if (after !== undefined) note(`Go on with --after ${next}.`);
  else if (next !== null) note(`There are older events: add --before ${next}, or raise --limit.`);
}

async function prune(flags: GalleryFlags & { before: string }, { parent }: Command): Promise<void> {
  // Ignoring one, such as --db, would delete from the wrong trail.
  const misplaced = parent?.options.find((option) => parent.getOptionValueSource(option.attributeName()) === 'cli');
  if (misplaced)
    throw new InputError(`Give "audit prune" its options after "prune", and not ${misplaced.long} before it.`);
  const pruned = await withGallery(flags, (gallery) => gallery.pruneAudit(flags.before, { actor: ACTOR }));
  print(flags, pruned, `Deleted ${counted(pruned.removed, 'event')} from before ${pruned.before}.`);
}

const pruneCommand = galleryCommand('prune', 'delete old events, and record that', 'audit prune --before 2030-01-01')
  .requiredOption('--before <date>', 'the first day, or moment, to keep')
  .action(prune);

export const commands = [
  command(
    'audit',
    'read the audit trail, newest first',
    'audit --subject subject-17',
    'audit --key "front door" --outcome match --since 2030-01-07T09:00 --until 2030-01-07T10:00 --names',
    'audit --doors --outcome match --since 2030-01-01 --until 2030-01-31 --names --csv > january.csv',
    'audit --after 0 --action identify --json',
  )
    .option('--limit <count>', 'how many events to show (default: 100, or all with --csv)', wholeNumber(1))
    .option('--before <id>', 'only events older than this one', wholeNumber(1))
    .option('--after <id>', 'read forwards, oldest first, from this event or from 0', wholeNumber(0))
    .option('--since <date>', 'only events from this day or moment on')
    .option('--until <date>', 'only events up to the end of this day, minute or second')
    .option('--subject <name>', 'only the events of this subject')
    .option(
      '--pseudonym <number>',
      'only the events of the subject with this number, who may be erased',
      wholeNumber(1),
    )
    .option('--action <names>', 'only these kinds of event, such as enroll, verify, identify or remove', repeated)
    .option('--outcome <names>', 'only these outcomes, such as match, no-match or locked', repeated)
    .option('--key <ids|labels>', 'only the events of these keys or doors, or of "cli"', repeated)
    .option('--doors', 'only the events of doors, and not of desks or the command line')
    .option('--names', 'show the names of subjects who are still enrolled')
    .option('--detail <name>', 'add this detail of each subject, such as their department; can be repeated', repeated)
    .with(new Option('--csv', 'print CSV').conflicts('json'), galleryOptions)
    .action(audit)
    .addCommand(pruneCommand),
];
