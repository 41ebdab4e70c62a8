// Reads a request's body: JSON, one raw image, or a multipart form of images. Nothing touches the disk.
import { promisify } from 'node:util';
import type { Request, Response } from 'express';
import multer from 'multer';
import { MAX_FRAMES } from '../../src/engine/limits.js';
import { declaredPixels } from '../../src/image/decode.js';
import { messageOf } from '../../src/util/errors.js';
import { Problem } from './problems.js';
import type { Route } from './route.js';

export const MEBIBYTE = 2 ** 20;

/** Far more than any route takes, so that a slip gets the schema's clearer message. */
const FORM_LIMITS = { parts: 4 * MAX_FRAMES, fieldSize: 4096, fieldNameSize: 64, fieldNestingDepth: 0 };

/** Room for a subject's record at its largest. */
const MAX_JSON_BYTES = MEBIBYTE / 16;

/** As many as one image may have, and room for 16 frames of 1920×1080. A small file can hold a very large image. */
const MAX_BURST_PIXELS = 50_000_000;

export interface Upload {
  readonly images: readonly Uint8Array[];
  /** The text fields of a multipart form. */
  readonly fields: Record<string, unknown>;
}

/** Unlike `express.raw` and multer, this refuses at the limit instead of first reading to the end. */
async function readBody(request: Request, response: Response, maxBytes: number): Promise<Buffer> {
  const limit = maxBytes < MEBIBYTE ? `${maxBytes / 1024} KiB` : `${maxBytes / MEBIBYTE} MiB`;
  const tooLarge = (): Problem => new Problem('too-large', `This request may hold at most ${limit}.`);
  if (Number(request.get('content-length')) > maxBytes) throw tooLarge();
  if ((request.get('content-encoding') ?? 'identity').toLowerCase() !== 'identity') {
    throw new Problem('unsupported-encoding', 'Send the body as it is, without a Content-Encoding.');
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

/** Of the images that a route takes. */
type Names = readonly string[];

const quoted = (names: Names, joint: string): string => names.map((name) => `"${name}"`).join(` ${joint} `);

async function parseForm(request: Request, response: Response, body: Buffer, names: Names): Promise<Upload> {
  const streamHandler = (_: unknown, parser: NodeJS.WritableStream): unknown => parser.end(body);
  const options = { limits: FORM_LIMITS, streamHandler };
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
  // Two files under other names were perhaps meant for /v1/compare, and must not pass for a burst.
  if (files.length > names.length && files.some(({ fieldname }) => !names.includes(fieldname))) {
    throw new Problem('bad-request', `Of several files, each must be named ${quoted(names, 'or')}.`);
  }
  return { images: files.map((file) => file.buffer), fields: { ...request.body } };
}

async function refuseTooManyPixels(frames: readonly Uint8Array[]): Promise<void> {
  const pixels = (await Promise.all(frames.map(declaredPixels))).reduce((sum, own) => sum + own, 0);
  if (pixels <= MAX_BURST_PIXELS) return;
  throw new Problem(
    'too-large',
    `A burst may have ${MAX_BURST_PIXELS / 1e6} million pixels in all, and this one has ${Math.ceil(pixels / 1e6)} ` +
      'million. Send fewer or smaller frames.',
  );
}

/** Resolves with exactly one image for each of the route's names, or with the frames of a burst. */
export async function readUpload(
  request: Request,
  response: Response,
  route: Route,
  maxBytes: number,
): Promise<Upload> {
  const { images: names = [], burst } = route;
  const body = await readBody(request, response, maxBytes);
  const upload = request.is('multipart')
    ? await parseForm(request, response, body, names)
    : { images: body.length > 0 ? [body] : [], fields: {} };
  const count = upload.images.length;
  if (count >= names.length && count <= (burst ? MAX_FRAMES : names.length)) {
    if (burst && count > 1) await refuseTooManyPixels(upload.images);
    return upload;
  }
  const files = burst ? `1 to ${MAX_FRAMES} multipart files named` : 'one multipart file named';
  const wanted =
    names.length === 1
      ? `one image as the body, or ${files} "${names[0]}"`
      : `the multipart files ${quoted(names, 'and')}`;
  throw new Problem('bad-request', `Send ${wanted}; this request has ${count}.`);
}

/** Unlike `express.json`, this refuses bytes that are not UTF-8. */
export async function readJson(request: Request, response: Response): Promise<unknown> {
  const body = await readBody(request, response, MAX_JSON_BYTES);
  try {
    return JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(body));
  } catch {
    throw new Problem('bad-request', 'The body must be JSON, in UTF-8.');
  }
}
