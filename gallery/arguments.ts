/** What the gallery's calls accept. Options are strict, since a mistyped one must not decide at the default. */
import { z } from 'zod';
import { HANDS, normalName } from '../db/names.js';
import { detailChanges, groupNames, label, plainText } from '../db/texts.js';
import { callback, rate } from '../src/util/arguments.js';
import type { Progress } from '../src/util/progress.js';
import { imageOrCapture, openedRecogniser } from '../verify/inputs.js';
import { MAX_TOP } from '../verify/limits.js';
import type { Extracted } from '../verify/probe.js';

const DATE_FORM = 'expected a date such as 2030-12-31, or a time such as 2030-12-31T18:00 or 2030-12-31T18:00:00Z';

/** A moment in milliseconds. A bare date is taken at `timeOfDay`; without a zone, in that of the process. */
function moment(timeOfDay: string): z.ZodType<number, string | Date> {
  const forms = [
    z.iso.date().transform((date) => Date.parse(`${date}T${timeOfDay}`)),
    z.iso.datetime({ offset: true, local: true }).transform(Date.parse),
    z.iso.datetime({ offset: true, precision: z.TimePrecision.Minute }).transform(Date.parse),
    z.date().transform(Number),
  ] as const;
  return z.union(forms, DATE_FORM).refine(Number.isFinite, DATE_FORM);
}

export const firstMoment = moment('00:00:00.000');
const lastMoment = moment('23:59:59.999');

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
const enrolling = { force: flag, roi: flag, minQuality: z.number().min(0).max(100), actor };
const deciding = {
  fmr: rate,
  groups: groupNames,
  roi: flag,
  explain: flag,
  actor,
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
  enroll: options({ ...enrolling, hand, details: detailChanges }),
  enrollMany: options({ ...enrolling, progress }),
  verify: options({ ...deciding, hand }),
  identify: options({
    ...deciding,
    fpir: rate,
    top: z.int(`expected a whole number from 1 to ${MAX_TOP}`).min(1).max(MAX_TOP),
  }),
  list: options({ search: z.string(), group: label, after: id, limit }),
  rename: options({ force: flag, actor }),
  changes: options({ details: detailChanges, until: lastMoment.nullable(), suspended: flag, groups: groupNames }),
  audit: options({
    subject: name,
    pseudonym: id,
    action: plainText,
    actor,
    since: firstMoment,
    until: lastMoment,
    before: id,
    after: id,
    limit,
    names: flag,
  }),
  record: options({
    subject: name,
    actor: actor.nullable(),
    pseudonym: id.nullable(),
    hand,
    sampleId: id.nullable(),
    score: z.number().min(-1e9).max(1e9).nullable(),
    detail: plainText.nullable(),
  })
    .extend({ action: plainText, outcome: plainText })
    .refine(({ outcome }) => outcome !== 'match', 'only a comparison can record the outcome "match"'),
  acting: options({ actor }),
  longJob: options({ actor, progress }),
};

/** Items may carry fields of the caller's own, which come back with their outcomes. */
export const batchItem = z.object({
  subject: z.string(),
  image: imageOrCapture,
  hand: hand.optional(),
  details: detailChanges.optional(),
});
