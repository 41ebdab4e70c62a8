import { type Command, Option } from 'commander';
import type { Difference, SubjectChanges } from '../../../enroll/record.js';
import { localTime } from '../../../gallery/dates.js';
import type { UpdateItem } from '../../../gallery/records.js';
import { InputError } from '../../../src/util/errors.js';
import { addCommand } from '../options.js';
import { EXIT, oneLine, print } from '../output.js';
import { ACTOR, addGalleryOptions, type GalleryFlags, groupOption, withGallery } from './options.js';
import { addSheetOptions, detailOption, untilOption } from './record-options.js';
import type { SheetFlags } from './sheet.js';
import { printSubject } from './subjects.js';
import { counted } from './text.js';

interface UpdateFlags extends GalleryFlags, SheetFlags {
  readonly from?: string;
  readonly dryRun?: boolean;
  readonly detail?: Record<string, string>;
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

const saysNothing = ({ details = {}, groups, until, suspended }: SubjectChanges): boolean =>
  Object.keys(details).length === 0 && [groups, until, suspended].every((value) => value === undefined);

/** One item for each subject of a sheet. The options give what the cells leave open. */
async function planOf(file: string, flags: UpdateFlags, defaults: SubjectChanges): Promise<Plan> {
  const { agreedAccess, contradiction, readSheet, statementsOf } = await import('./sheet.js');
  const { rows, ignoredColumns } = await readSheet(file, 'records', flags);
  if (rows.length === 0) throw new InputError(`${file} lists no subjects.`);
  if (saysNothing(defaults) && rows.every(({ changes, fault }) => !fault && saysNothing(changes))) {
    throw new InputError(
      `${file} says nothing to change. Fill a column group, until or suspended, or give --detail-column.`,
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
  const fromTo = <T>({ from, to }: { from: T; to: T }, text: (value: T) => string | null): string =>
    `${text(from) || 'none'} → ${text(to) || 'none'}`;
  if (change.field === 'groups') return `groups ${fromTo(change, (groups) => groups.join(', '))}`;
  if (change.field === 'until') return `until ${fromTo(change, (until) => until && localTime(until))}`;
  return `${change.name} ${fromTo(change, (text) => text && JSON.stringify(text))}`;
}

async function updateMany({ items, ignoredColumns, ...plan }: Plan, flags: UpdateFlags): Promise<void> {
  const { dryRun = false } = flags;
  const outcomes = await withGallery(flags, (gallery) =>
    gallery.updateMany([...items.keys()], { dryRun, actor: ACTOR }),
  );
  const [changed, refused] = [[] as { subject: string; changes: Difference[] }[], [...plan.refused]];
  let unchanged = 0;
  for (const outcome of outcomes) {
    const about = { line: items.get(outcome.item), subject: outcome.item.subject };
    if ('error' in outcome) refused.push({ ...about, error: outcome.error.message });
    else if (outcome.changes.length > 0) changed.push({ ...about, changes: outcome.changes });
    else unchanged++;
  }
  refused.sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
  const lines = [
    ...changed.map(({ subject, changes }) => `${subject}: ${changes.map(differenceText).join('; ')}`),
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
    until: flags.until === false ? null : flags.until,
    suspended: flags.resume ? false : flags.suspend,
    groups: flags.group === false ? [] : flags.group,
  };
  if (flags.from !== undefined && subject === undefined)
    return updateMany(await planOf(flags.from, flags, changes), flags);
  if (flags.from !== undefined || subject === undefined) throw new InputError('Give either a subject or --from.');
  if (flags.column || flags.detailColumn) throw new InputError('--column and --detail-column go with --from.');
  if (flags.dryRun) return updateMany({ items: new Map([[{ subject, ...changes }, undefined]]), refused: [] }, flags);
  await withGallery(flags, async (gallery) =>
    printSubject(flags, gallery, await gallery.update(subject, changes, { actor: ACTOR })),
  );
}

export function addUpdateCommand(program: Command): void {
  const command = addCommand(
    program,
    'update [subject]',
    'change the details, end date, suspension or groups of a subject, or of all in a sheet',
    'update subject-17 --detail department=Stores --group staff,warehouse',
    'update visitor-3 --until 2030-06-30',
    'update --from staff.csv --column subject="Employee No" --column until="Last day" --dry-run',
  )
    .addOption(detailOption('set a short text, or delete it with no value'))
    .addOption(untilOption())
    .option('--no-until', 'remove the end date')
    .addOption(new Option('--suspend', 'never match until resumed').conflicts('resume'))
    .option('--resume', 'end a suspension')
    .addOption(groupOption('their groups from now on'))
    .option('--no-group', 'take them out of all groups')
    .option('--from <sheet>', 'change every subject of a CSV file; an empty cell changes nothing, and "none" clears')
    .option('--dry-run', 'show what would change, and store nothing');
  addGalleryOptions(addSheetOptions(command, 'subject')).action(update);
}
