/** Galleries as the first release stored them. */
import { writeFileSync } from 'node:fs';
import { encryptSample, encryptTemplate } from '../../db/crypto/encrypted.js';
import { parseKey } from '../../db/crypto/key-file.js';
import { Keyring } from '../../db/crypto/keyring.js';
import { withConnection } from '../../db/sqlite/connection.js';
import { migrate, MIGRATIONS } from '../../db/sqlite/schema.js';
import { insertRows } from '../../db/store.js';
import { image, standIn } from './stand-in.js';

/** Subject 1 has two samples, two names look alike, and one is not valid UTF-8. Subject 6 was erased. */
export const SCHEMA_1_NAMES = ['subject-1', 'subject-2', 'Ann Lee', 'Ann  Lee', 'M\ufffdller'];

export async function writeSchema1(file, key) {
  const keys = new Keyring(parseKey(key, 'The key'), 'first');
  const subjects = SCHEMA_1_NAMES.map((name, index) => ({
    id: index + 1,
    tag: keys.tag('name', name),
    sealed: keys.encrypt(`name of subject #${index + 1}`, Buffer.from(name)),
  }));
  const [samples, templates, vectors] = [[], [], []];
  for (const [index, pseudonym] of [1, 2, 3, 4, 5, 1].entries()) {
    const [row, capture] = [{ sampleId: index + 1, pseudonym }, await standIn().capture(image(pseudonym, index))];
    const { sampleId: id } = row;
    samples.push({
      id,
      subject_id: pseudonym,
      quality: 80,
      enrolled_at: 1e12,
      sealed: encryptSample(keys, row, capture),
    });
    templates.push({ sample_id: id, model_id: 'a1', sealed: encryptTemplate(keys, row, capture) });
    vectors.push({ sample_id: id, vector: new Uint8Array(keys.rotate('a1', capture.template.embedding).buffer) });
  }
  const state = { id: 'first', key_id: keys.id, model_id: 'a1', model_name: 'stand-in-a1', dimensions: 32 };
  const tables = {
    gallery: [{ ...state, last_subject: 6, last_sample: 7, subjects: 5, hands: 5, samples: 6 }],
    subjects,
    samples,
    templates,
    vectors,
    audit: [{ at: 1e12, action: 'remove', outcome: 'subject-erased', pseudonym: 6 }],
    api_keys: [{ key_id: 'key', hash: 'hash', role: 'terminal', created_at: 1e12 }],
  };
  writeFileSync(file, '');
  await withConnection(file, {}, async (connection) => {
    await migrate(connection, true, MIGRATIONS.slice(0, 1));
    await connection.run('UPDATE index_state SET generation = 1, scrubbed_generation = 1, dimensions = 32');
    for (const [table, rows] of Object.entries(tables)) await insertRows(connection, table, rows);
  });
}
