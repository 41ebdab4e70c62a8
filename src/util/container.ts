/** The layout of models, samples and templates: the header's length in 8 bytes, the header in JSON, then the body. */

const LENGTH_BYTES = 8;

export function pack(header: unknown, ...parts: readonly ArrayBufferView[]): Buffer {
  const text = Buffer.from(JSON.stringify(header));
  // Padded with spaces, so that numbers in the body are aligned.
  const padded = Buffer.alloc(Math.ceil(text.length / LENGTH_BYTES) * LENGTH_BYTES, ' ');
  text.copy(padded);
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeBigUInt64LE(BigInt(padded.length));
  return Buffer.concat([
    length,
    padded,
    ...parts.map((part) => new Uint8Array(part.buffer, part.byteOffset, part.byteLength)),
  ]);
}

export function unpack(bytes: Uint8Array): { header: unknown; body: Buffer } {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const end = buffer.length < LENGTH_BYTES ? Infinity : LENGTH_BYTES + Number(buffer.readBigUInt64LE());
  if (end > buffer.length) throw new Error('it is cut short or of another kind');
  return { header: JSON.parse(buffer.toString('utf8', LENGTH_BYTES, end)), body: buffer.subarray(end) };
}

/** A copy of part of a body, in memory of its own, for a typed array to be laid over. */
export function bytesOf(body: Uint8Array, start: number, end: number): ArrayBuffer {
  if (end > body.length) throw new Error('it is cut short');
  return new Uint8Array(body.subarray(start, end)).buffer;
}
