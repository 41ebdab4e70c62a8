// A route is described once. The checks on requests, the shape of answers and the OpenAPI document all follow from it.
import type { z } from 'zod';
import type { ProblemKind } from './problems.js';
import type { Role } from './roles.js';

/** Who is asking. */
export interface Caller {
  /** The public id of the API key. */
  readonly id: string;
  readonly role: Role;
  readonly label: string | null;
}

export interface RouteRequest<Input> {
  readonly caller: Caller;
  readonly input: Input;
  readonly images: readonly Uint8Array[];
  /** Runs work on images in its turn, unless the client has left by then. */
  queued<T>(job: () => Promise<T>): Promise<T>;
}

export interface Route<
  Input extends z.ZodObject = z.ZodObject,
  Result extends z.ZodType = z.ZodType,
  Terminal extends z.ZodType = z.ZodType,
> {
  readonly operation: string;
  readonly method: 'get' | 'post' | 'delete';
  /** With parameters in braces, as OpenAPI writes them. */
  readonly path: string;
  readonly summary: string;
  readonly roles: readonly Role[] | 'anyone';
  /** The path's parameters, and the options that come in the query or as multipart fields. */
  readonly input: Input;
  /** The multipart names of the images that the route takes. */
  readonly images?: readonly string[];
  /** Of success; 200 unless given. */
  readonly status?: 201 | 204;
  /** Whether a request that would have got 201 changed nothing, and so gets 200. */
  changedNothing?(result: z.input<Result>): boolean;
  /** For an answer that is not JSON. */
  readonly mediaType?: string;
  /** Only what this lists is sent. */
  readonly result: Result;
  /** Takes the place of `result` for a terminal key. */
  readonly terminalResult?: Terminal;
  /** Those that do not already follow from `roles` and `images`. */
  readonly problems?: readonly ProblemKind[];
  handle(call: RouteRequest<z.output<Input>>): Promise<z.input<Result> | z.input<Terminal>>;
}

/** Checks `handle` against the route's schemas. */
export function defineRoute<
  Input extends z.ZodObject,
  Result extends z.ZodType,
  Terminal extends z.ZodType = z.ZodNever,
>(route: Route<Input, Result, Terminal>): Route {
  return route;
}
