import { type Command, Option } from 'commander';
import type { CheckReport } from '../../../gallery/maintenance/check.js';
import { addCommand } from '../options.js';
import { contents, counted, EXIT, note, oneLine, print, who, withProgress } from '../output.js';
import {
  ACTOR,
  addGalleryCommand,
  type GalleryFlags,
  galleryModelOption,
  galleryPlace,
  keyFileOption,
  withGallery,
  workersFor,
} from './options.js';

/** How many problems are shown as text; `--json` has them all. */
const PROBLEMS_SHOWN = 50;

/** The file may be the one copy that an earlier version can still open. */
const UNCHANGED = { readOnly: true };

function printReport(flags: { json?: boolean }, report: CheckReport, ifSound: string): void {
  const { ok, problems } = report;
  print(
    flags,
    report,
    ok ? ifSound : [...problems.slice(0, PROBLEMS_SHOWN), `Found ${counted(problems.length, 'problem')}.`],
  );
  if (!ok) process.exitCode = EXIT.error;
}

async function check(flags: GalleryFlags): Promise<void> {
  const report = await withProgress((progress) =>
    withGallery(flags, (gallery) => gallery.check({ progress }), UNCHANGED),
  );
  printReport(flags, report, `The gallery is sound: ${contents(report)}.`);
}

async function backup(file: string, flags: GalleryFlags): Promise<void> {
  const made = await withProgress((progress) =>
    withGallery(flags, (gallery) => gallery.backup(file, { progress }), UNCHANGED),
  );
  print(flags, made, `Wrote ${file}: ${contents(made)}. It holds no key: open it with the gallery's, by --key-file.`);
}

async function reindex(flags: GalleryFlags): Promise<void> {
  const { samples } = await withGallery(flags, (gallery) => gallery.stats());
  const result = await withGallery(
    flags,
    (gallery) => withProgress((progress) => gallery.reindex({ actor: ACTOR, progress })),
    { workers: workersFor(samples) },
  );
  const lines = result.switched
    ? [
        `The gallery is under the model ${result.model.name} (${result.model.id}); ${counted(result.made, 'template')} made.`,
        ...result.disagreeing.map(
          ({ subject, hand }) =>
            `The samples of ${who(subject ?? '', hand)} do not all match. Check that they are one person's.`,
        ),
      ]
    : [
        ...result.failed.map(({ subject, sampleId, error }) => oneLine(`Sample ${sampleId} of ${subject}: ${error}`)),
        'The gallery stays as it was. Erase these samples with "remove <subject> --sample <id>", then run this again.',
      ];
  print(flags, result, lines);
  if (!result.switched) process.exitCode = EXIT.error;
}

async function rekey(flags: GalleryFlags & { newKeyFile?: string }): Promise<void> {
  const { rekeyGallery } = await import('../../../gallery/maintenance/rekey.js');
  const result = await withProgress((progress) =>
    rekeyGallery({ ...galleryPlace(flags), newKeyFile: flags.newKeyFile, actor: ACTOR, progress }),
  );
  print(
    flags,
    result,
    `The gallery is under the new key in ${result.keyFile}. Restart its servers with that key.\n` +
      `Only earlier backups need the old key${result.oldKeyFile ? `, ${result.oldKeyFile}` : ''}: destroy it with the last of them.`,
  );
}

async function copy(from: string, to: string, flags: Omit<GalleryFlags, 'db'>): Promise<void> {
  const { copyGallery } = await import('../../../gallery/maintenance/copy.js');
  const report = await withProgress((progress) =>
    copyGallery({ ...galleryPlace({ ...flags, db: from }), to, actor: ACTOR, progress }),
  );
  printReport(
    flags,
    report,
    `Copied to ${report.to} and verified: ${contents(report)}. Open it with the same key, by --key-file.`,
  );
}

async function restore(
  backup: string,
  flags: GalleryFlags & { backupKeyFile?: string; keep?: string; discard?: boolean; forgetErasures?: boolean },
): Promise<void> {
  const { restoreGallery } = await import('../../../gallery/maintenance/restore.js');
  const { backupKeyFile, keep, discard, forgetErasures } = flags;
  const options = { ...galleryPlace(flags), model: flags.model || undefined, backup, backupKeyFile, keep, discard };
  const result = await withProgress((progress) =>
    restoreGallery({ ...options, forgetErasures, actor: ACTOR, progress }),
  );
  const keys = counted(result.revokedKeys, 'API key');
  if (result.unreadable !== null) {
    note(
      `What was erased or revoked since the backup is not known. ${result.unreadable}\n` +
        'Every API key is revoked. Repeat the erasures and suspensions, and make new keys with "veingraph keys create".',
    );
  }
  const lines = [
    `Restored ${backup}: ${contents(result)}.`,
    result.unreadable === null
      ? `Erased again: ${counted(result.erasedSubjects, 'subject')}, ${counted(result.erasedSamples, 'sample')}. ` +
        `Revoked again: ${keys}. Restricted again: ${counted(result.restricted, 'subject')}.`
      : `Revoked ${keys}.`,
    result.mustEnrol.length > 0 &&
      oneLine(
        `The backup has no hand of these, who must enrol again: ${result.mustEnrol.map((name) => JSON.stringify(name)).join(', ')}.`,
      ),
    result.lostKeys.length > 0 &&
      oneLine(
        `It lacks these keys, which work no more: ${result.lostKeys.map(({ id, label }) => label ?? id).join(', ')}.`,
      ),
    result.kept &&
      `What it replaced is kept in ${result.kept}. Delete that once you are sure: erasures do not reach it.`,
    result.needsReindex && 'The backup is of an earlier version or model. Run "veingraph reindex" now.',
  ];
  print(flags, result, lines);
}

async function clock(flags: GalleryFlags & { accept?: boolean }): Promise<void> {
  await withGallery(flags, async (gallery) => {
    const accepted = Boolean(flags.accept) && (await gallery.acceptClock({ actor: ACTOR }));
    const fault = await gallery.clockFault();
    const ifRight = accepted ? 'The clock is accepted as right.' : 'The clock is not behind the audit trail.';
    print(flags, { accepted, fault }, fault?.message ?? ifRight);
    if (fault) process.exitCode = EXIT.error;
  });
}

export function addMaintenanceCommands(program: Command): void {
  addGalleryCommand(program, 'clock', 'say whether the clock is behind the audit trail', 'clock --accept')
    .option('--accept', 'take the clock as right, so that subjects with dates match again')
    .action(clock);
  addGalleryCommand(program, 'check', 'verify every name, sample, template and vector of a gallery', 'check').action(
    check,
  );
  addGalleryCommand(
    program,
    'backup <file>',
    'write a consistent copy of a gallery that may be in use',
    'backup monday.db',
  ).action(backup);
  addGalleryCommand(
    program,
    'restore <backup>',
    'replace a gallery with a backup, without undoing erasures or revocations',
    'restore monday.db',
  )
    .option('--backup-key-file <file>', "the backup's key, if the gallery has had another since")
    .option('--keep <file>', 'where to keep the replaced gallery (default: <db>.replaced-<time>)')
    .addOption(new Option('--discard', 'do not keep the replaced gallery').conflicts('keep'))
    .option(
      '--forget-erasures',
      'restore over a missing or unreadable gallery: those erased or shut out since are back',
    )
    .addOption(galleryModelOption())
    .action(restore);
  addGalleryCommand(
    program,
    'reindex',
    'make the templates and the index anew from the samples, and remember the model',
    'reindex --model kgcn',
  )
    .addOption(galleryModelOption())
    .action(reindex);
  addGalleryCommand(program, 'rekey', 'encrypt a gallery under a new key', 'rekey')
    .option('--new-key-file <file>', 'use or make the new key here, and leave the old file alone')
    .action(rekey);
  addCommand(
    program,
    'copy <from> <to>',
    'copy a gallery between SQLite and PostgreSQL, resumably, and verify it',
    'copy veingraph.db postgres://veingraph@localhost/veingraph',
  )
    .addOption(keyFileOption())
    .action(copy);
}
