/** The three kinds of sealed value, and the row that each is bound to. */
import { decodeTemplate, encodeTemplate } from '../../src/engine/template-codec.js';
import type { Capture, Extraction } from '../../src/engine/types.js';
import type { Keyring } from './keyring.js';

export interface SampleKey {
  readonly id: number;
  readonly subject_id: number;
}

export interface Sealed {
  readonly sealed: Uint8Array;
}

export type StoredSample = Pick<Capture, 'fingerprint' | 'sample'>;

/** Samples and templates both begin with the image's SHA-256, by which the same image is stored only once. */
const FINGERPRINT_BYTES = 32;

const namePlace = (subjectId: number): string => `name of subject #${subjectId}`;
const samplePlace = (row: SampleKey): string => `sample ${row.id} of subject #${row.subject_id}`;
const templatePlace = (row: SampleKey, modelId: string): string => `template (${modelId}) of ${samplePlace(row)}`;

function withFingerprint(fingerprint: string, bytes: Uint8Array): Buffer {
  const prefix = Buffer.from(fingerprint, 'hex');
  if (prefix.length !== FINGERPRINT_BYTES) throw new TypeError('A fingerprint is a SHA-256 in hexadecimal.');
  return Buffer.concat([prefix, bytes]);
}

export function sealName(keys: Keyring, subjectId: number, name: string): { tag: Buffer; sealed: Buffer } {
  return { tag: keys.tag('name', name), sealed: keys.seal(namePlace(subjectId), Buffer.from(name)) };
}

export function openName(keys: Keyring, subjectId: number, sealed: Uint8Array): string {
  return keys.open(namePlace(subjectId), sealed).toString();
}

export function sealSample(keys: Keyring, row: SampleKey, { fingerprint, sample }: StoredSample): Buffer {
  return keys.seal(samplePlace(row), withFingerprint(fingerprint, sample));
}

export function openSample(keys: Keyring, row: SampleKey & Sealed): StoredSample {
  const plain = keys.open(samplePlace(row), row.sealed);
  return { fingerprint: plain.toString('hex', 0, FINGERPRINT_BYTES), sample: plain.subarray(FINGERPRINT_BYTES) };
}

export function sealTemplate(keys: Keyring, row: SampleKey, { fingerprint, template }: Extraction): Buffer {
  return keys.seal(templatePlace(row, template.modelId), withFingerprint(fingerprint, encodeTemplate(template)));
}

export function openTemplate(keys: Keyring, row: SampleKey & Sealed, modelId: string): Extraction {
  const plain = keys.open(templatePlace(row, modelId), row.sealed);
  return {
    fingerprint: plain.toString('hex', 0, FINGERPRINT_BYTES),
    template: decodeTemplate(plain.subarray(FINGERPRINT_BYTES)),
  };
}
