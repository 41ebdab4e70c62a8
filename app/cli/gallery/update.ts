import { Option } from 'commander';
import type { Difference, SubjectChanges } from '../../../enroll/record.js';
import { localTime } from '../../../gallery/dates.js';
import type { UpdateItem } from '../../../gallery/records.js';
import { InputError } from '../../../src/util/errors.js';
import { command } from '../command.js';
import { counted, EXIT, oneLine, print } from '../output.js';
import { ACTOR, type GalleryFlags, galleryOptions, groupOption, withGalleryAs } from './options.js';
import { cardOption, detailOption, sheetOptions, startsOption, untilOption } from './record-options.js';
import type { SheetFlags } from './sheet.js';
import { printSubject } from './subjects.js';

interface UpdateFlags extends GalleryFlags, SheetFlags {
  readonly from?: string;
  readonly dryRun?: boolean;
  readonly detail?: Record<string, string>;
  readonly create?: boolean;
  readonly card?: string[] | false;
  readonly starts?: Date | false;
  readonly until?: Date | false;
  readonly suspend?: boolean;
  readonly resume?: boolean;
  readonly group?: string[] | false;
}

interface Refused {
  readonly line?: number;
  readonly subject: string;
  readonly error: string;
}

interface Plan {
  /** Each item with its line in the sheet. */
  readonly items: Map<UpdateItem, number | undefined>;
  readonly refused: Refused[];
  readonly ignoredColumns?: string[];
}

const saysNothing = ({ details = {}, ...access }: SubjectChanges): boolean =>
  Object.keys(details).length === 0 && Object.values(access).every((value) => value === undefined);

/** One item for each subject of a sheet. The options give what the cells leave open. */
async function planOf(file: string, flags: UpdateFlags, defaults: SubjectChanges): Promise<Plan> {
  const { agreedAccess, contradiction, readSheet, statementsOf } = await import('./sheet.js');
  const { rows, ignoredColumns } = await readSheet(file, 'records', flags, defaults);
  if (rows.length === 0) throw new InputError(`${file} lists no subjects.`);
  if (!flags.create && saysNothing(defaults) && rows.every(({ changes, fault }) => !fault && saysNothing(changes))) {
    throw new InputError(
      `${file} says nothing to change. Fill a column group, card, starts, until or suspended, or give --detail-column or --create.`,
    );
  }
  const faulty = rows.flatMap(({ line, subject, fault }) => (fault ? [{ line, subject, error: fault }] : []));
  const plan: Plan = { items: new Map(), refused: faulty, ignoredColumns };
  for (const [subject, own] of statementsOf(rows)) {
    const line = own.find(({ fault }) => !fault)?.line;
    if (line === undefined) continue;
    const details = Object.assign({}, ...own.map(({ changes }) => changes.details));
    const disputed = own.map((row) => contradiction(row, { ...row, changes: { details } })).find(Boolean);
    const access = disputed ? { fault: `the rows of this subject disagree about "${disputed}"` } : agreedAccess(own);
    if ('fault' in access) plan.refused.push({ line, subject, error: access.fault });
    else plan.items.set({ subject, ...defaults, ...access, details: { ...defaults.details, ...details } }, line);
  }
  return plan;
}

function differenceText(change: Difference): string {
  if (change.field === 'suspended') return change.to ? 'suspended' : 'resumed';
  const text = (value: string | string[] | null): string => {
    if (typeof value !== 'string') return value?.join(', ') || 'none';
    return change.field === 'details' ? JSON.stringify(value) : localTime(value);
  };
  return `${change.field === 'details' ? change.name : change.field} ${text(change.from)} → ${text(change.to)}`;
}

async function updateMany({ items, ignoredColumns, ...plan }: Plan, flags: UpdateFlags): Promise<void> {
  const { dryRun = false, create } = flags;
  const outcomes = await withGalleryAs(flags, { create: create && !dryRun }, (gallery) =>
    gallery.updateMany([...items.keys()], { dryRun, create, actor: ACTOR }),
  );
  const changed: { subject: string; changes: Difference[]; created?: true }[] = [];
  const refused = [...plan.refused];
  let unchanged = 0;
  for (const outcome of outcomes) {
    const about = { line: items.get(outcome.item), subject: outcome.item.subject };
    if ('error' in outcome) refused.push({ ...about, error: outcome.error.message });
    else if (outcome.created || outcome.changes.length > 0)
      changed.push({ ...about, changes: outcome.changes, created: outcome.created });
    else unchanged++;
  }
  refused.sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
  const lines = [
    ...changed.map(
      ({ subject, changes, created }) =>
        `${subject}: ${[...(created ? ['added, with no hand yet'] : []), ...changes.map(differenceText)].join('; ')}`,
    ),
    ...refused.map(({ line, subject, error }) => `Refused ${line ? `line ${line}, ` : ''}${subject}: ${error}`),
    `${counted(changed.length, 'record')} ${dryRun ? 'would change' : 'changed'}, ${unchanged} unchanged, ${refused.length} refused.`,
    ...(dryRun ? ['This was a dry run: nothing was stored.'] : []),
  ];
  print(flags, { dryRun, changed, unchanged, refused, ignoredColumns }, lines.map(oneLine).join('\n'));
  process.exitCode = refused.length > 0 ? EXIT.error : EXIT.success;
}

async function update(subject: string | undefined, flags: UpdateFlags): Promise<void> {
  const changes = {
    details: flags.detail,
    cards: flags.card === false ? [] : flags.card,
    starts: flags.starts === false ? null : flags.starts,
    until: flags.until === false ? null : flags.until,
    suspended: flags.resume ? false : flags.suspend,
    groups: flags.group === false ? [] : flags.group,
  };
  if (flags.from !== undefined && flags.card)
    throw new InputError("A card is one person's. In a sheet, use the column card.");
  if (flags.from !== undefined && subject === undefined)
    return updateMany(await planOf(flags.from, flags, changes), flags);
  if (flags.from !== undefined || subject === undefined) throw new InputError('Give either a subject or --from.');
  if (flags.column || flags.detailColumn) throw new InputError('--column and --detail-column go with --from.');
  if (flags.dryRun || flags.create)
    return updateMany({ items: new Map([[{ subject, ...changes }, undefined]]), refused: [] }, flags);
  await printSubject(flags, (gallery) => gallery.update(subject, changes, { actor: ACTOR }));
}

export const commands = [
  command(
    'update [subject]',
    'change the details, cards, dates, suspension or groups of a subject, or of all in a sheet',
    'update subject-17 --detail department=Stores --group staff,warehouse',
    'update visitor-3 --card 04A011C7 --starts 2030-03-01 --until 2030-06-30',
    'update --from staff.csv --create',
    'update --from staff.csv --column subject="Employee No" --column until="Last day" --dry-run',
  )
    .with(detailOption('set a short text, or delete it with no value'))
    .with(cardOption('their cards from now on'))
    .option('--no-card', 'take all their cards away')
    .with(startsOption)
    .option('--no-starts', 'remove the start date')
    .with(untilOption)
    .option('--no-until', 'remove the end date')
    .with(new Option('--suspend', 'never match until resumed').conflicts('resume'))
    .option('--resume', 'end a suspension')
    .with(groupOption('their groups from now on'))
    .option('--no-group', 'take them out of all groups')
    .option('--from <sheet>', 'change every subject of a CSV file; an empty cell changes nothing, and "none" clears')
    .option('--create', 'add those who are not there yet, to be enrolled later')
    .option('--dry-run', 'show what would change, and store nothing')
    .with(sheetOptions('subject'), galleryOptions)
    .action(update),
];
