// A route is described once. The checks on requests, the shape of answers and the OpenAPI document all follow from it.
import { z } from 'zod';
import type { ProblemKind } from './problems.js';
import type { Caller, Role } from './api-keys.js';
import type { Service } from './service.js';

export interface RouteRequest<Input, Body = unknown> extends Service {
  readonly caller: Caller;
  readonly input: Input;
  readonly body: Body;
  /** One for each of the route's names, or the frames of a burst. */
  readonly images: readonly Uint8Array[];
  /** The versions in `If-Match`, on a `conditional` route. */
  readonly ifVersion?: string[];
  /** Fires when the client leaves. */
  readonly signal: AbortSignal;
  /** Runs work on images in its turn, unless the client has left by then. */
  queued<T>(job: () => Promise<T>): Promise<T>;
}

interface RouteSpec<
  Input extends z.ZodObject = z.ZodObject,
  Result extends z.ZodType = z.ZodType,
  Terminal extends z.ZodType = z.ZodType,
  Body extends z.ZodType = z.ZodType,
> {
  readonly operation: string;
  readonly summary: string;
  /** Admins alone, unless given. */
  readonly roles?: readonly Role[] | 'anyone';
  /** The path's parameters, and the options that come in the query or as multipart fields. None unless given. */
  readonly input?: Input;
  /** The multipart names of the images that the route takes. */
  readonly images?: readonly string[];
  /** Whether its one image may come as several parts, the frames of a burst. */
  readonly burst?: boolean;
  /** The JSON that the route takes. */
  readonly body?: Body;
  /** Whether it takes `If-Match`, with the version of the subject's record. */
  readonly conditional?: boolean;
  /** Whether its result has a `version`, which is sent as the `ETag`. */
  readonly versioned?: boolean;
  /** Of success; 200 unless given, or 204 with no `result`. */
  readonly status?: 201 | 204;
  /** Whether a request that would have got 201 changed nothing, and so gets 200. */
  changedNothing?(result: z.input<Result>): boolean;
  /** For an answer that is not JSON. A result that is a stream is sent as it is read. */
  readonly mediaType?: string;
  /** Only what this lists is sent. */
  readonly result?: Result;
  /** Takes the place of `result` for a terminal key. */
  readonly terminalResult?: Terminal;
  /** Those that do not follow from `roles` and `images`. Unless given, `not-found` where the path names something. */
  readonly problems?: readonly ProblemKind[];
  /** Throws to turn the caller away before their upload is read. */
  admit?(service: Service, caller: Caller): void | Promise<void>;
  handle(request: RouteRequest<z.output<Input>, z.output<Body>>): Promise<z.input<Result> | z.input<Terminal>>;
}

export type Route = RouteSpec &
  Required<Pick<RouteSpec, 'roles' | 'input' | 'result'>> & { readonly method: string; readonly path: string };

const NOTHING = z.unknown().transform(() => undefined);

/** The result of a route that sends a file. */
export const bytes = z.instanceof(Uint8Array as new () => Uint8Array);

/** Checks `handle` against the route's schemas. `path` has its parameters in braces, as OpenAPI writes them. */
const routeOf =
  (method: string) =>
  <
    Input extends z.ZodObject,
    Result extends z.ZodType,
    Terminal extends z.ZodType = z.ZodNever,
    Body extends z.ZodType = z.ZodUndefined,
  >(
    path: string,
    spec: RouteSpec<Input, Result, Terminal, Body>,
  ): Route => {
    const status = spec.result ? undefined : 204;
    const problems: ProblemKind[] = path.includes('{') ? ['not-found'] : [];
    return { method, path, roles: ['admin'], input: z.strictObject({}), result: NOTHING, status, problems, ...spec };
  };

export const route = { get: routeOf('get'), post: routeOf('post'), patch: routeOf('patch'), delete: routeOf('delete') };
