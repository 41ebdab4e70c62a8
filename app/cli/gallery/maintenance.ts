import { Option } from 'commander';
import type { Gallery } from '../../../gallery/gallery.js';
import type { CheckReport } from '../../../gallery/maintenance/check.js';
import type { Progress } from '../../../src/util/progress.js';
import { command } from '../command.js';
import { contents, counted, EXIT, note, oneLine, print, who, withProgress } from '../output.js';
import {
  ACTOR,
  galleryCommand,
  type GalleryFlags,
  galleryModelOption,
  galleryPlace,
  keyFileOption,
  withGallery,
  withGalleryAs,
  workersFor,
} from './options.js';

/** How many problems are shown as text; `--json` has them all. */
const PROBLEMS_SHOWN = 50;

/** Changes nothing, since the file may be the one copy that an earlier version can still open. */
function reading<T>(flags: GalleryFlags, job: (gallery: Gallery, progress: Progress) => Promise<T>): Promise<T> {
  return withProgress((progress) => withGalleryAs(flags, { readOnly: true }, (gallery) => job(gallery, progress)));
}

function printReport(flags: { json?: boolean }, report: CheckReport, ifSound: string): void {
  const { ok, problems } = report;
  const found = [...problems.slice(0, PROBLEMS_SHOWN), `Found ${counted(problems.length, 'problem')}.`];
  print(flags, report, ok ? ifSound : found);
  if (!ok) process.exitCode = EXIT.error;
}

async function check(flags: GalleryFlags): Promise<void> {
  const report = await reading(flags, (gallery, progress) => gallery.check({ progress }));
  printReport(flags, report, `The gallery is sound: ${contents(report)}.`);
}

async function backup(file: string, flags: GalleryFlags): Promise<void> {
  const made = await reading(flags, (gallery, progress) => gallery.backup(file, { progress }));
  print(flags, made, `Wrote ${file}: ${contents(made)}. It holds no key: open it with the gallery's, by --key-file.`);
}

async function reindex(flags: GalleryFlags): Promise<void> {
  const { samples } = await withGallery(flags, (gallery) => gallery.stats());
  const result = await withGalleryAs(flags, { workers: workersFor(samples) }, (gallery) =>
    withProgress((progress) => gallery.reindex({ actor: ACTOR, progress })),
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
  print(flags, result, [
    `The gallery is under the new key in ${result.keyFile}. Restart its servers with that key.`,
    `Only earlier backups need the old key${result.oldKeyFile ? `, ${result.oldKeyFile}` : ''}: destroy it with the last of them.`,
  ]);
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

type RestoreFlags = GalleryFlags & {
  backupKeyFile?: string;
  keep?: string;
  discard?: boolean;
  forgetErasures?: boolean;
};

async function restore(backup: string, flags: RestoreFlags): Promise<void> {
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

export const commands = [
  galleryCommand('clock', 'say whether the clock is behind the audit trail', 'clock --accept')
    .option('--accept', 'take the clock as right, so that subjects with dates match again')
    .action(clock),
  galleryCommand('check', 'verify every name, sample, template and vector of a gallery', 'check').action(check),
  galleryCommand('backup <file>', 'write a consistent copy of a gallery that may be in use', 'backup monday.db').action(
    backup,
  ),
  galleryCommand(
    'restore <backup>',
    'replace a gallery with a backup, without undoing erasures or revocations',
    'restore monday.db',
  )
    .option('--backup-key-file <file>', "the backup's key, if the gallery has had another since")
    .option('--keep <file>', 'where to keep the replaced gallery (default: <db>.replaced-<time>)')
    .with(new Option('--discard', 'do not keep the replaced gallery').conflicts('keep'))
    .option(
      '--forget-erasures',
      'restore over a missing or unreadable gallery: those erased or shut out since are back',
    )
    .with(galleryModelOption)
    .action(restore),
  galleryCommand(
    'reindex',
    'make the templates and the index anew from the samples, and remember the model',
    'reindex --model kgcn',
  )
    .with(galleryModelOption)
    .action(reindex),
  galleryCommand('rekey', 'encrypt a gallery under a new key', 'rekey')
    .option('--new-key-file <file>', 'use or make the new key here, and leave the old file alone')
    .action(rekey),
  command(
    'copy <from> <to>',
    'copy a gallery between SQLite and PostgreSQL, resumably, and verify it',
    'copy veingraph.db postgres://veingraph@localhost/veingraph',
  )
    .with(keyFileOption)
    .action(copy),
];
