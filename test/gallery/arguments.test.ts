import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { auditCsv } from '../../gallery/audit-csv.js';
import { openGallery } from '../../gallery/gallery.js';
import { copyGallery } from '../../gallery/maintenance/copy.js';
import { rekeyGallery } from '../../gallery/maintenance/rekey.js';
import { restoreGallery } from '../../gallery/maintenance/restore.js';
import { InputError } from '../../src/util/errors.js';
import { compareImages } from '../../verify/compare.js';
import { beside, fill, open, sqlitePlaces } from '../support/gallery.js';
import { image, standIn } from '../support/stand-in.js';

const newPlace = sqlitePlaces();

async function callsOn(place) {
  const gallery = await open(place);
  await fill(gallery, [1]);
  const [name, probe, file] = ['subject-1', image(1, 1), beside(place, 'other.db')];
  const methods = {
    enroll: [name, probe, {}],
    enrollMany: [[], {}],
    verify: [name, probe, {}],
    identify: [probe, {}],
    list: [{}],
    subject: [name],
    sample: [name, 1],
    rename: [name, 'b', {}],
    update: [name, { suspended: true }, {}],
    updateMany: [[], {}],
    resolveGroups: [['lab']],
    remove: [name, {}],
    removeSample: [name, 1, {}],
    export: [name, {}],
    audit: [{}],
    pruneAudit: ['2020-01-01', {}],
    record: [{ action: 'own', outcome: 'done' }],
    reindex: [{}],
    check: [{}],
    backup: [file, {}],
  };
  return [
    ...Object.entries(methods).map(([method, given]) => [method, gallery[method].bind(gallery), given]),
    ['add', gallery.apiKeys.add.bind(gallery.apiKeys), [{ id: 'a', hash: 'a', role: 'admin' }]],
    ['openGallery', openGallery, [place]],
    ['rekeyGallery', rekeyGallery, [place]],
    ['copyGallery', copyGallery, [{ ...place, to: file }]],
    ['restoreGallery', restoreGallery, [{ ...place, backup: file }]],
  ];
}

async function expectShortRefusal(call, label) {
  const error = await call.then(
    () => 'no error',
    (error) => error,
  );
  expect(error, label).toBeInstanceOf(InputError);
  expect(error.message.length, label).toBeLessThan(200);
}

test('every call refuses an option that it does not know, and an argument of another kind', async () => {
  for (const [name, call, given] of await callsOn(newPlace())) {
    for (const [index, value] of given.entries()) {
      const isOptions = value.constructor === Object;
      for (const wrong of [null, true, () => {}, isOptions ? { ...value, FMR: 1e-12 } : {}]) {
        await expectShortRefusal(call(...given.with(index, wrong)), `${name}, argument ${index + 1}: ${wrong}`);
      }
    }
  }
});

test('compareImages takes options, and nothing else', async () => {
  const compare = (options) => compareImages(standIn(), image(1), image(1, 1, { score: 55 }), options);
  expect((await Promise.all([undefined, { fmr: 1e-6 }].map(compare))).map(({ match }) => match)).toEqual([true, false]);
  for (const wrong of [{ FMR: 1e-12 }, '1e-6', 1e-6, null]) await expectShortRefusal(compare(wrong), String(wrong));
  await expectShortRefusal(compareImages(image(1), image(1)), 'no recogniser');
});

test('a bad item of a batch is refused alone', async () => {
  const gallery = await open(newPlace());
  const items = [
    null,
    { subject: 'a' },
    { subject: 'a', image: image(1), hand: 'L' },
    { subject: 'a', image: image(1) },
  ];
  expect((await gallery.enrollMany(items)).map(({ reason }) => reason)).toEqual([
    ...Array(3).fill('bad-input'),
    undefined,
  ]);
});

test('the audit trail as CSV holds nothing that a spreadsheet would run', async () => {
  const gallery = await open(newPlace());
  await gallery.enroll('=1+1,\n"x"', image(1), { actor: '@home' });
  const { entries } = await gallery.audit({ names: true });
  expect(await text(auditCsv([[], entries]))).toMatch(
    /^\ufeffid,at,.*\n1,[^,]*,enroll,stored,"'@home",,1,"'=1\+1,\n""x""",,1,,,1,\n$/,
  );
  expect(await text(auditCsv([[], []]))).toMatch(/^\ufeffid,.*\n$/);
});
