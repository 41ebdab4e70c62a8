// Reads the images of a request, from its raw body or from a multipart form. Nothing touches the disk.
import { promisify } from 'node:util';
import type { Request, Response } from 'express';
import multer from 'multer';
import { messageOf } from '../../src/util/errors.js';
import { Problem } from './problems.js';

export const MEBIBYTE = 2 ** 20;

/** Far more than any route takes, so that a slip gets the schema's clearer message. */
const FORM_LIMITS = { parts: 16, fieldSize: 4096, fieldNameSize: 64, fieldNestingDepth: 0 };

export interface Upload {
  readonly images: readonly Uint8Array[];
  /** The text fields of a multipart form. */
  readonly fields: Record<string, unknown>;
}

/** Unlike `express.raw` and multer, this refuses at the limit instead of first reading to the end. */
async function readBody(request: Request, response: Response, maxBytes: number): Promise<Buffer> {
  const tooLarge = (): Problem => new Problem('too-large', `A request may hold at most ${maxBytes / MEBIBYTE} MiB.`);
  if (Number(request.get('content-length')) > maxBytes) throw tooLarge();
  if ((request.get('content-encoding') ?? 'identity').toLowerCase() !== 'identity') {
    throw new Problem('unsupported-encoding', 'Send the image file as it is, without a Content-Encoding.');
  }
  if (request.get('expect')?.toLowerCase() === '100-continue') response.writeContinue();

  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of request.iterator({ destroyOnReturn: false })) {
      size += chunk.length;
      if (size > maxBytes) break;
      chunks.push(chunk);
    }
  } catch {
    throw new Problem('bad-request', 'The upload broke off.');
  }
  if (size <= maxBytes) return Buffer.concat(chunks);
  // A client that is still sending reads our answer only if the rest is taken off the wire.
  request.resume();
  throw tooLarge();
}

async function parseForm(
  request: Request,
  response: Response,
  body: Buffer,
  names: readonly string[],
): Promise<Upload> {
  const options = {
    limits: FORM_LIMITS,
    streamHandler: (_: unknown, parser: NodeJS.WritableStream) => parser.end(body),
  };
  try {
    await promisify(multer(options).any())(request, response);
  } catch (error) {
    throw new Problem('bad-request', `The multipart form cannot be read: ${messageOf(error)}. Send images as files.`);
  }
  // The parser makes U+FFFD of bytes that are not UTF-8, and nothing of a character set that it does not know.
  const broken = Object.entries(request.body).find(([, value]) => value === undefined || /\ufffd/.test(String(value)));
  if (broken) throw new Problem('bad-request', `${broken[0]}: the field is not UTF-8 text.`);
  // Parts under our names are put in our order; under any other names they count as they came.
  const files = (request.files as Express.Multer.File[]).toSorted((a, b) =>
    names.includes(a.fieldname) && names.includes(b.fieldname)
      ? names.indexOf(a.fieldname) - names.indexOf(b.fieldname)
      : 0,
  );
  return { images: files.map((file) => file.buffer), fields: { ...request.body } };
}

/** Resolves with exactly one image for each of `names`. */
export async function readUpload(
  request: Request,
  response: Response,
  names: readonly string[],
  maxBytes: number,
): Promise<Upload> {
  const body = await readBody(request, response, maxBytes);
  const upload = request.is('multipart')
    ? await parseForm(request, response, body, names)
    : { images: body.length > 0 ? [body] : [], fields: {} };
  if (upload.images.length === names.length) return upload;
  const wanted =
    names.length === 1
      ? `one image, as the body or as the multipart file "${names[0]}"`
      : `the multipart files ${names.map((name) => `"${name}"`).join(' and ')}`;
  throw new Problem('bad-request', `Send ${wanted}; this request has ${upload.images.length}.`);
}
