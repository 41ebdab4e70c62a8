import type { ErrorRequestHandler } from 'express';
import {
  DamagedGalleryError,
  StoreUnavailableError,
  UnknownSampleError,
  UnknownSubjectError,
} from '../../db/errors.js';
import {
  DuplicateHandError,
  EnrolmentConflictError,
  RecordChangedError,
  SimilarNameError,
} from '../../enroll/errors.js';
import { InputError, UnusableCaptureError } from '../../src/util/errors.js';
import { Problem, sendProblem } from './problems.js';
import { describeError } from './request-log.js';
import type { Caller } from './api-keys.js';

/** About as long as a database takes to restart. */
const STORE_RETRY_SECONDS = 5;

function problemOf(error: unknown, caller?: Caller): Problem {
  if (error instanceof Problem) return error;
  if (error instanceof UnusableCaptureError) {
    return new Problem('unusable-capture', error.message, { reason: error.reason, advice: error.advice });
  }
  if (error instanceof EnrolmentConflictError) {
    const owner = error instanceof DuplicateHandError ? error.owner : undefined;
    const existing = error instanceof SimilarNameError ? error.existing : undefined;
    const { reason, objections, overridable } = error;
    return new Problem('conflict', error.message, { reason, objections, overridable, owner, existing });
  }
  if (error instanceof UnknownSubjectError || error instanceof UnknownSampleError) {
    return new Problem('not-found', error.message);
  }
  if (error instanceof RecordChangedError) return new Problem('precondition-failed', error.message);
  if (error instanceof InputError) return new Problem('bad-request', error.message);
  if (error instanceof URIError) {
    return new Problem('bad-request', 'The URL is not percent-encoded UTF-8. Write "%" as "%25".');
  }
  // Express marks the errors that are the client's, such as a range outside one of the console's files.
  if (error instanceof Error && 'expose' in error && error.expose === true)
    return new Problem('bad-request', error.message);
  if (error instanceof StoreUnavailableError || error instanceof DamagedGalleryError) {
    // The store's own words name files and hosts.
    const detail = caller?.role === 'admin' ? error.message : 'No decision was made. Try again shortly.';
    return new Problem('unavailable', detail, { retryAfter: STORE_RETRY_SECONDS });
  }
  return new Problem('internal', "No decision was made. The server's log has the cause, under this X-Request-Id.");
}

export const answerErrors: ErrorRequestHandler = (error, _request, response, next) => {
  const problem = problemOf(error, response.locals.caller);
  response.locals.problem = problem.kind;
  if (problem.kind === 'internal' || problem.kind === 'unavailable') response.locals.error = describeError(error);
  if (response.headersSent) next(problem.kind);
  else sendProblem(response, problem);
};
