import {
  createCipheriv,
  createDecipheriv,
  createHmac,
  createSecretKey,
  hkdfSync,
  type KeyObject,
  randomBytes,
} from 'node:crypto';
import { DamagedGalleryError } from '../errors.js';
import type { GalleryIdentity } from '../store.js';
import { keyedRotation } from './rotation.js';

export const KEY_BYTES = 32;

/** An encrypted value is this version byte, a nonce, the ciphertext and GCM's tag. */
const FORMAT = 1;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** All that is derived from a key. The gallery's id is the salt, so two galleries under one key share nothing. */
export class Keyring {
  /** Stored in the gallery, to tell a wrong key from damage. */
  readonly id: string;
  readonly #derive: (purpose: string) => Buffer;
  readonly #cipherKey: KeyObject;
  readonly #tagKey: Buffer;
  readonly #rotations = new Map<string, (vector: Float32Array) => Float32Array>();

  constructor(key: Uint8Array, galleryId: string) {
    this.#derive = (purpose) => Buffer.from(hkdfSync('sha256', key, galleryId, `veingraph ${purpose}`, KEY_BYTES));
    this.id = this.#derive('key id').toString('hex', 0, 16);
    this.#cipherKey = createSecretKey(this.#derive('seal'));
    this.#tagKey = this.#derive('tag');
  }

  /** AES-256-GCM, bound to `place`: moved to any other row, the value no longer decrypts. */
  encrypt(place: string, plain: Uint8Array): Buffer {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv('aes-256-gcm', this.#cipherKey, nonce).setAAD(Buffer.from(place));
    return Buffer.concat([Buffer.of(FORMAT), nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
  }

  decrypt(place: string, encrypted: Uint8Array): Buffer {
    try {
      if (encrypted[0] !== FORMAT) throw new Error('unknown format');
      const nonce = encrypted.subarray(1, 1 + NONCE_BYTES);
      const decipher = createDecipheriv('aes-256-gcm', this.#cipherKey, nonce, { authTagLength: TAG_BYTES });
      decipher.setAAD(Buffer.from(place)).setAuthTag(encrypted.subarray(-TAG_BYTES));
      const plain = decipher.update(encrypted.subarray(1 + NONCE_BYTES, -TAG_BYTES));
      // In GCM this adds no bytes. It checks the tag.
      decipher.final();
      return plain;
    } catch (cause) {
      throw new DamagedGalleryError(`The stored ${place} is damaged or was altered.`, { cause });
    }
  }

  /** A keyed hash, to look a text up by without storing it. */
  tag(kind: 'name' | 'likeness' | 'card' | 'attempts', text: string): Buffer {
    return createHmac('sha256', this.#tagKey).update(`${kind}\0${text}`).digest();
  }

  /** The secret orthogonal transform of a model's vectors. */
  rotate(modelId: string, embedding: Float32Array): Float32Array {
    const kind = `${modelId} ${embedding.length}`;
    let rotation = this.#rotations.get(kind);
    if (!rotation) {
      rotation = keyedRotation(this.#derive(`rotation ${modelId}`), embedding.length);
      this.#rotations.set(kind, rotation);
    }
    return rotation(embedding);
  }
}

/** The gallery's keyring, if this is the key that it is under. */
export function keyringIfFitting(key: Uint8Array | null, gallery: GalleryIdentity): Keyring | undefined {
  const keys = key && new Keyring(key, gallery.id);
  return keys?.id === gallery.key_id ? keys : undefined;
}
