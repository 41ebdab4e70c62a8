/** What the gallery's calls accept. Options are strict, since a mistyped one must not decide at the default. */
import { z } from 'zod';
import { HANDS, normalName } from '../db/names.js';
import { cardNumbers, detailChanges, groupNames, label, MAX_DETAILS, plainText, typedGroups } from '../db/texts.js';
import { callback, rate } from '../src/util/arguments.js';
import type { Progress } from '../src/util/progress.js';
import { imageOrCapture, openedRecogniser } from '../verify/inputs.js';
import { MAX_TOP } from '../verify/limits.js';
import type { Extracted } from '../verify/probe.js';
import { endDate, moment, startDate } from './dates.js';

/** Far more doors than a site has, and far fewer values than a statement may have. */
const MAX_ALTERNATIVES = 1000;

const hand = z.enum(HANDS, 'expected "left" or "right"').nullable();
const name = z.string().transform(normalName);
const flag = z.boolean();
const id = z.int().min(0);
const limit = z.int().min(1);
const actor = plainText;
const progress = callback<Progress>();

type Optional<Shape extends z.ZodRawShape> = { -readonly [Key in keyof Shape]: z.ZodOptional<Shape[Key]> };

function options<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Optional<Shape>, z.core.$strict> {
  return z.strictObject(shape).partial() as never;
}

const vault = { keyFile: z.string(), key: z.string(), notify: callback<(message: string) => void>() };
const engine = { model: z.string(), workers: id, recogniser: openedRecogniser };
const ifVersion = z.union([z.string(), z.array(z.string())], "expected a record's version");
const anyOf = z.union([plainText, z.array(plainText).max(MAX_ALTERNATIVES)], 'expected a text, or several');
const access = {
  groups: typedGroups,
  cards: cardNumbers,
  starts: startDate().nullable(),
  until: endDate().nullable(),
  suspended: flag,
};
const changes = { ...access, details: detailChanges };
const enrolling = {
  ...access,
  force: flag,
  secondHand: flag,
  roi: flag,
  minQuality: z.number().min(0).max(100),
  actor,
};
const deciding = {
  fmr: rate,
  groups: groupNames,
  roi: flag,
  explain: flag,
  actor,
  visit: z.uuid(),
  onExtracted: callback<(extraction?: Extracted) => void>(),
  approve: callback<() => Promise<void>>(),
  signal: z.instanceof(AbortSignal),
};
const db = z.string();

export const OPTIONS = {
  openGallery: options({ ...vault, ...engine, create: flag, readOnly: flag }).extend({ db }),
  rekeyGallery: options({ ...vault, newKeyFile: z.string(), actor, progress }).extend({ db }),
  copyGallery: options({ ...vault, actor, progress }).extend({ db, to: db }),
  restoreGallery: options({
    ...vault,
    ...engine,
    backupKeyFile: z.string(),
    keep: z.string(),
    discard: flag,
    forgetErasures: flag,
    actor,
    progress,
  }).extend({ db, backup: z.string() }),
  enroll: options({ ...enrolling, hand, details: detailChanges, ifVersion }),
  enrollMany: options({ ...enrolling, progress }),
  verify: options({ ...deciding, hand }),
  identify: options({
    ...deciding,
    fpir: rate,
    top: z.int(`expected a whole number from 1 to ${MAX_TOP}`).min(1).max(MAX_TOP),
  }),
  list: options({ search: z.string(), group: label, unenrolled: flag, struggling: flag, after: id, limit }),
  create: options({ force: flag, actor }),
  rename: options({ force: flag, actor, ifVersion }),
  changes: options(changes),
  updateMany: options({ dryRun: flag, create: flag, actor }),
  audit: options({
    subject: name,
    pseudonym: id,
    action: anyOf,
    outcome: anyOf,
    actor: anyOf,
    doors: flag,
    since: moment('first'),
    until: moment('last'),
    before: id,
    after: id,
    limit,
    names: flag,
    details: z.array(label).max(MAX_DETAILS),
  }),
  record: options({
    subject: name,
    actor: actor.nullable(),
    pseudonym: id.nullable(),
    hand,
    sampleId: id.nullable(),
    score: z.number().min(-1e9).max(1e9).nullable(),
    detail: plainText.nullable(),
    visit: z.uuid(),
    quality: z.number().min(0).max(100).nullable(),
  })
    .extend({ action: plainText, outcome: plainText })
    .refine(({ outcome }) => outcome !== 'match', 'only a comparison can record the outcome "match"'),
  acting: options({ actor }),
  conditional: options({ actor, ifVersion }),
  longJob: options({ actor, progress }),
};

/** Items may carry fields of the caller's own, which come back with their outcomes. */
export const batchItem = z
  .object({ ...changes, hand })
  .partial()
  .extend({ subject: z.string(), image: imageOrCapture });

/** Strict, since a mistyped `suspended` would leave someone active. */
export const updateItem = options(changes).extend({ subject: name });
