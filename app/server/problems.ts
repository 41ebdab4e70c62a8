// Errors as RFC 9457 problem details.
import type { Response } from 'express';

/** Every kind of error that the API answers with: its status and its title. */
export const PROBLEMS = {
  'bad-request': { status: 400, title: 'The request is not valid' },
  unauthorised: { status: 401, title: 'A valid API key is needed' },
  forbidden: { status: 403, title: 'This key may not do that' },
  'not-found': { status: 404, title: 'Not found' },
  'method-not-allowed': { status: 405, title: 'Method not allowed' },
  conflict: { status: 409, title: 'That conflicts with what is enrolled' },
  'precondition-failed': { status: 412, title: 'The record has changed since it was read' },
  'too-large': { status: 413, title: 'The upload is too large' },
  'unsupported-encoding': { status: 415, title: 'The content encoding is not supported' },
  'unusable-capture': { status: 422, title: 'The capture is unusable' },
  'too-many-attempts': { status: 429, title: 'Too many failed attempts' },
  'too-many-images': { status: 429, title: 'Too many images' },
  internal: { status: 500, title: 'The server failed' },
  busy: { status: 503, title: 'The server is busy' },
  unavailable: { status: 503, title: 'The gallery is unavailable' },
} as const;

export type ProblemKind = keyof typeof PROBLEMS;

export const PROBLEM_MEDIA_TYPE = 'application/problem+json';

interface ProblemExtras {
  /** Extension members of the body. */
  readonly members?: Record<string, unknown>;
  readonly headers?: Record<string, string>;
}

export class Problem extends Error {
  override readonly name = 'Problem';

  constructor(
    readonly kind: ProblemKind,
    detail: string,
    readonly extras: ProblemExtras = {},
  ) {
    super(detail);
  }
}

/** A problem that passes by itself, with the seconds after which to try again. */
export function passingProblem(kind: ProblemKind, detail: string, retryAfter: number): Problem {
  return new Problem(kind, detail, { members: { retryAfter }, headers: { 'Retry-After': String(retryAfter) } });
}

export function sendProblem(response: Response, { kind, message: detail, extras }: Problem): void {
  const { status, title } = PROBLEMS[kind];
  response.set(extras.headers ?? {}).type(PROBLEM_MEDIA_TYPE);
  response.status(status).json({ type: `urn:veingraph:problem:${kind}`, title, status, detail, ...extras.members });
}
