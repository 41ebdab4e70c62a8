import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { addUnchecked, shortlist } from '../../gallery/experiments.js';
import { openGallery } from '../../gallery/gallery.js';
import { openVault } from '../../db/open-vault.js';
import { scratchFolders } from './data.js';
import { image, standIn } from './stand-in.js';

/** Call at the top of a test file; returns a function that gives the options of a gallery not yet made. */
export function sqlitePlaces() {
  const folder = scratchFolders();
  return () => {
    const db = path.join(folder(), 'gallery.db');
    return { db, keyFile: `${db}.key` };
  };
}

/** Opens or makes a gallery with the stand-in recogniser, for the length of one test. */
export async function open(place, more = {}) {
  const gallery = await openGallery({ create: true, recogniser: standIn(), ...place, ...more });
  onTestFinished(() => gallery.close());
  return gallery;
}

/** Runs one statement behind the gallery's back. */
export async function sql(place, text, ...values) {
  const { store } = await openVault(place);
  try {
    return await store.write((tx) => tx.query(text, ...values));
  } finally {
    await store.close();
  }
}

/** Returns the function that sets the clock, with the arguments of `new Date`. */
export function stoppedClock() {
  const clock = vi.spyOn(Date, 'now');
  onTestFinished(() => clock.mockRestore());
  return (...time) => clock.mockReturnValue(Number(new Date(...time)));
}

export const range = (count, first = 0) => Array.from({ length: count }, (_, index) => first + index);

/** Adds `subject-N` with the hand N, for each N. */
export async function fill(gallery, hands) {
  const recogniser = await gallery.recogniser();
  const items = hands.map(async (hand) => ({
    subject: `subject-${hand}`,
    capture: await recogniser.capture(image(hand)),
  }));
  return addUnchecked(gallery, await Promise.all(items));
}

export const whose = async (gallery, hand, options = {}) => (await gallery.identify(image(hand, 99), options)).match;

/** Whose hand the index puts first. A search would not ask it in a small gallery. */
export async function nearestTo(gallery, hand) {
  const { template } = await (await gallery.recogniser()).extract(image(hand, 99));
  return (await shortlist(gallery, template, 1))[0]?.subject;
}

export const beside = ({ keyFile }, name) => path.join(path.dirname(keyFile), name);

export const names = async (gallery) => (await gallery.list()).subjects.map(({ subject }) => subject);

/** The bytes of every file beside a SQLite gallery, by name. */
export function filesOf({ db }) {
  const folder = path.dirname(db);
  return Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(path.join(folder, name))]));
}
