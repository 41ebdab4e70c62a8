// The console is an ordinary client of the HTTP API. URLs are relative, so it also works under a proxy's prefix.
import { printable } from '../shared/display.js';
import type { ProblemDetails, SubjectDetails } from '../server/schemas/results.js';

/** Session storage belongs to one tab and ends with it. */
const KEY_SLOT = 'veingraph-key';

/** Longer than the server waits for its store. A dialog cannot be closed until its change is answered. */
export const CHANGE_TIMEOUT_MS = 35_000;

/** Dispatched on the window when the server no longer accepts the key. */
export const KEY_REFUSED = 'veingraph-key-refused';

export const session = {
  key: (): string | null => sessionStorage.getItem(KEY_SLOT),
  start: (key: string): void => sessionStorage.setItem(KEY_SLOT, key),
  end: (): void => sessionStorage.removeItem(KEY_SLOT),
};

export class ApiError extends Error {
  constructor(readonly problem: Pick<ProblemDetails, 'status' | 'title' | 'detail'> & Partial<ProblemDetails>) {
    super(printable(problem.detail));
  }

  /** The last part of the problem's type, such as `not-found`. */
  get kind(): string {
    return this.problem.type?.split(':').at(-1) ?? '';
  }
}

export type Query = Record<string, string | number | boolean | null | undefined>;

/** Empty values are left out. */
export function searchOf(query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null && value !== '');
  return String(new URLSearchParams(given.map(([name, value]) => [name, String(value)])));
}

interface SendOptions {
  readonly query?: Query;
  readonly body?: BodyInit;
  /** The version of the record that the operator saw. The server refuses the change if it has another by now. */
  readonly version?: string;
  readonly timeoutMs?: number;
}

export async function send(method: string, path: string, options: SendOptions = {}): Promise<Response> {
  const { query = {}, body, version, timeoutMs } = options;
  const headers = { Authorization: `Bearer ${session.key()}`, ...(version && { 'If-Match': `"${version}"` }) };
  const signal = timeoutMs === undefined ? undefined : AbortSignal.timeout(timeoutMs);
  const response = await fetch(`v1/${path}?${searchOf(query)}`, { method, headers, body, signal }).catch(() => {
    throw new ApiError({
      type: signal?.aborted ? 'timeout' : 'no-answer',
      status: 0,
      title: 'No answer from the server',
      detail: 'Check the connection and try again.',
    });
  });
  if (response.ok) return response;
  const { status } = response;
  if (status === 401) window.dispatchEvent(new Event(KEY_REFUSED));
  // A proxy's own error page is no problem document.
  const problem = await response.json().catch(() => ({}));
  throw new ApiError({ status, title: 'The request failed', detail: `The server answered ${status}.`, ...problem });
}

export async function get<T>(path: string, query?: Query): Promise<T> {
  return (await send('GET', path, { query })).json();
}

export async function sendJson<T>(method: string, path: string, value: object, options?: SendOptions): Promise<T> {
  const body = new Blob([JSON.stringify(value)], { type: 'application/json' });
  return (await send(method, path, { ...options, body })).json();
}

/** One image, or the frames of a burst. */
export type Frames = readonly Blob[];

/** The frames of one presentation, or single images by their names in the form. */
type Images = Frames | Record<string, Blob>;

export async function post<T>(path: string, images: Images, options?: SendOptions): Promise<T> {
  const body = new FormData();
  for (const [name, image] of Object.entries(images))
    body.append(Array.isArray(images) ? 'image' : name, image, 'frame');
  return (await send('POST', path, { ...options, body })).json();
}

/** Goes with `{ subject }` in the query: a path cannot carry the names "." and "..". */
export const SUBJECT = 'subjects/-';

/** Null if nobody has that name. */
export async function findSubject(subject: string): Promise<SubjectDetails | null> {
  try {
    return await get<SubjectDetails>(SUBJECT, { subject });
  } catch (error) {
    if (error instanceof ApiError && error.problem.status === 404) return null;
    throw error;
  }
}
