// Errors as RFC 9457 problem details.
import type { Response } from 'express';

/** Every kind of error that the API answers with: its status and its title. */
export const PROBLEMS = {
  'bad-request': [400, 'The request is not valid'],
  unauthorised: [401, 'A valid API key is needed'],
  forbidden: [403, 'This key may not do that'],
  'not-found': [404, 'Not found'],
  'method-not-allowed': [405, 'Method not allowed'],
  conflict: [409, 'That conflicts with what is enrolled'],
  'precondition-failed': [412, 'The record has changed since it was read'],
  'too-large': [413, 'The upload is too large'],
  'unsupported-encoding': [415, 'The content encoding is not supported'],
  'unusable-capture': [422, 'The capture is unusable'],
  'too-many-attempts': [429, 'Too many failed attempts'],
  'too-many-images': [429, 'Too many images'],
  internal: [500, 'The server failed'],
  busy: [503, 'The server is busy'],
  unavailable: [503, 'The gallery is unavailable'],
} as const;

export type ProblemKind = keyof typeof PROBLEMS;

export const PROBLEM_MEDIA_TYPE = 'application/problem+json';

const problemType = (kind: ProblemKind): string => `urn:veingraph:problem:${kind}`;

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

export function sendProblem(response: Response, problem: Problem): void {
  const [status, title] = PROBLEMS[problem.kind];
  response
    .status(status)
    .set(problem.extras.headers ?? {})
    .type(PROBLEM_MEDIA_TYPE)
    .json({ type: problemType(problem.kind), title, status, detail: problem.message, ...problem.extras.members });
}
