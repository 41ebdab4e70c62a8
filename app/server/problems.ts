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

export class Problem extends Error {
  override readonly name = 'Problem';

  constructor(
    readonly kind: ProblemKind,
    detail: string,
    /** Extension members of the body. A problem that passes by itself has the seconds to wait as `retryAfter`. */
    readonly members: Record<string, unknown> = {},
  ) {
    super(detail);
  }
}

export function sendProblem(response: Response, { kind, message: detail, members }: Problem): void {
  const { status, title } = PROBLEMS[kind];
  if (members.retryAfter !== undefined) response.set('Retry-After', String(members.retryAfter));
  response.status(status).type(PROBLEM_MEDIA_TYPE);
  response.json({ type: `urn:veingraph:problem:${kind}`, title, status, detail, ...members });
}
