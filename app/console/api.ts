// The console is an ordinary client of the HTTP API. URLs are relative, so it also works under a proxy's prefix.
import type { ProblemDetails } from '../server/schemas/results.js';

/** Session storage belongs to one tab and ends with it. */
const KEY_SLOT = 'veingraph-key';

/** Dispatched on the window when the server no longer accepts the key. */
export const KEY_REFUSED = 'veingraph-key-refused';

export const session = {
  key: (): string | null => sessionStorage.getItem(KEY_SLOT),
  start: (key: string): void => sessionStorage.setItem(KEY_SLOT, key),
  end: (): void => sessionStorage.removeItem(KEY_SLOT),
};

export class ApiError extends Error {
  constructor(readonly problem: Pick<ProblemDetails, 'status' | 'title' | 'detail'> & Partial<ProblemDetails>) {
    super(problem.detail);
  }
}

/** Empty values are left out. */
export type Query = Record<string, string | number | boolean | null | undefined>;

export async function send(method: string, path: string, query: Query = {}, body?: Blob): Promise<Response> {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null && value !== '');
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  const headers = { Authorization: `Bearer ${session.key()}`, 'Content-Type': 'application/octet-stream' };
  const response = await fetch(`v1/${path}?${search}`, { method, headers, body }).catch(() => {
    throw new ApiError({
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
  return (await send('GET', path, query)).json();
}

export async function post<T>(path: string, query: Query, image: Blob): Promise<T> {
  return (await send('POST', path, query, image)).json();
}

/** Goes with `{ subject }` in the query: a path cannot carry the names "." and "..". */
export const SUBJECT = 'subjects/-';
