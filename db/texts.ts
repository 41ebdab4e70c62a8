/** What users' texts other than names must be like, to be stored on both stores and found again. */
import { z } from 'zod';
import { likenessOf } from './names.js';

/** In characters. */
const MAX_LABEL_LENGTH = 64;
const MAX_DETAIL_LENGTH = 256;
const MAX_TEXT_LENGTH = 4096;

export const MAX_DETAILS = 16;
const MAX_GROUPS = 64;
const MAX_CARDS = 16;

/** A later moment has a year of five digits in UTC, which few programs can read. */
export const LAST_END_DATE = Date.parse('9999-12-31T23:59:59.999Z');

/** PostgreSQL cannot store a NUL in a text. */
export const plainText = z
  .string()
  .max(MAX_TEXT_LENGTH)
  .refine((text) => !text.includes('\0'), 'expected a text without NUL');

const tidy = (most: number): z.ZodString =>
  z
    .string()
    .trim()
    .normalize('NFC')
    .max(most, `expected at most ${most} characters`)
    .refine((text) => !/[\p{Surrogate}\uFFFD]/u.test(text), 'expected valid UTF-8');

const printable = (what: string): z.ZodString =>
  tidy(MAX_LABEL_LENGTH)
    .min(1, `expected a ${what} that is not empty`)
    .refine((text) => !/\p{Cc}/u.test(text), `expected a ${what} without control characters`);

/** The name of a group or of a detail. */
export const label = printable('name');

export const groupNames = z
  .array(label)
  .max(MAX_GROUPS, `expected at most ${MAX_GROUPS} groups`)
  .transform((names) => [...new Set(names)].sort());

/** Groups as people type them, before `groupResolver` has read them. */
export const typedGroups = z.array(plainText).max(MAX_GROUPS, `expected at most ${MAX_GROUPS} groups`);

/** A subject's cards, each as a reader gives it. */
export const cardNumbers = z
  .array(printable('card number'))
  .transform((cards) => [...new Set(cards)].sort())
  .refine((cards) => cards.length <= MAX_CARDS, `expected at most ${MAX_CARDS} cards`);

/** The items of a list as people type one. */
export const listItems = (text: string): string[] =>
  text
    .split(/[,;\n]/)
    .map((item) => item.trim())
    .filter((item) => likenessOf(item) !== '');

/** A detail of such a name would look as if it limited the subject's access. */
export const ACCESS_FIELD = /^(groups?|starts|until|suspended)$/i;

/** Null, or an empty text, deletes a detail. */
export const detailChanges = z
  .record(label, tidy(MAX_DETAIL_LENGTH).nullable(), {
    error: ({ code }) =>
      code === 'invalid_key' ? `expected a name of 1 to ${MAX_LABEL_LENGTH} printable characters` : undefined,
  })
  .refine(
    (details) => Object.entries(details).every(([name, value]) => !value || !ACCESS_FIELD.test(name)),
    'a detail is only a text, and cannot be named group, starts, until or suspended: set the real field',
  );
