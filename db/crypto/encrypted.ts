/** The kinds of encrypted value, and the row that each is bound to. */
import { decodeTemplate, encodeTemplate } from '../../src/engine/template-codec.js';
import type { Capture, Extraction } from '../../src/engine/types.js';
import { likenessOf } from '../names.js';
import type { Keyring } from './keyring.js';

export interface SampleKey {
  readonly sampleId: number;
  readonly pseudonym: number;
}

export interface ReferenceKey {
  readonly referenceId: number;
  readonly pseudonym: number;
}

export interface Encrypted {
  readonly encrypted: Uint8Array;
}

export type StoredSample = Pick<Capture, 'fingerprint' | 'sample'>;

/** Each text is authenticated with its value, so those of a release must never change. */
export const PLACES = {
  name: (pseudonym: number): string => `name of subject #${pseudonym}`,
  details: (pseudonym: number): string => `record of subject #${pseudonym}`,
  card: (pseudonym: number): string => `card of subject #${pseudonym}`,
  sample: ({ sampleId, pseudonym }: SampleKey): string => `sample ${sampleId} of subject #${pseudonym}`,
  template: (key: SampleKey, modelId: string): string => `template (${modelId}) of ${PLACES.sample(key)}`,
  fused: ({ referenceId, pseudonym }: ReferenceKey, modelId: string): string =>
    `reference ${referenceId} (${modelId}) of subject #${pseudonym}`,
  sketch: (referenceId: number): string => `sketch of reference ${referenceId}`,
  model: 'model file',
};

/** Samples and templates both begin with the image's SHA-256, by which the same image is stored only once. */
const FINGERPRINT_BYTES = 32;

function withFingerprint(fingerprint: string, bytes: Uint8Array): Buffer {
  return Buffer.concat([Buffer.from(fingerprint, 'hex'), bytes]);
}

/** The keyed hashes by which a name, and any that looks like it, is found. */
export function tagsOf(keys: Keyring, name: string): { tag: Buffer; likeness: Buffer } {
  return { tag: keys.tag('name', name), likeness: keys.tag('likeness', likenessOf(name)) };
}

export function encryptName(keys: Keyring, pseudonym: number, name: string): Record<string, Buffer> {
  return { ...tagsOf(keys, name), encrypted: keys.encrypt(PLACES.name(pseudonym), Buffer.from(name)) };
}

export function decryptName(keys: Keyring, pseudonym: number, encrypted: Uint8Array): string {
  return keys.decrypt(PLACES.name(pseudonym), encrypted).toString();
}

export function encryptSample(keys: Keyring, key: SampleKey, { fingerprint, sample }: StoredSample): Buffer {
  return keys.encrypt(PLACES.sample(key), withFingerprint(fingerprint, sample));
}

export function decryptSample(keys: Keyring, row: SampleKey & Encrypted): StoredSample {
  const plain = keys.decrypt(PLACES.sample(row), row.encrypted);
  return { fingerprint: plain.toString('hex', 0, FINGERPRINT_BYTES), sample: plain.subarray(FINGERPRINT_BYTES) };
}

export function encryptTemplate(keys: Keyring, key: SampleKey, { fingerprint, template }: Extraction): Buffer {
  return keys.encrypt(PLACES.template(key, template.modelId), withFingerprint(fingerprint, encodeTemplate(template)));
}

export function decryptTemplate(keys: Keyring, row: SampleKey & Encrypted, modelId: string): Extraction {
  const plain = keys.decrypt(PLACES.template(row, modelId), row.encrypted);
  return {
    fingerprint: plain.toString('hex', 0, FINGERPRINT_BYTES),
    template: decodeTemplate(plain.subarray(FINGERPRINT_BYTES)),
  };
}
