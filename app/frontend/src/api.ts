/** Calls to the JSON API from a signed-in page. */

/** `make types` generates these from the API's description. */
export type * as Api from "../generated/api";

export class ApiError extends Error {
  /** `status` is 0 when the server could not be reached, and 401 when the session has ended. */
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

const tokenTag = () => document.querySelector<HTMLMetaElement>('meta[name="csrf-token"]');

export const csrfToken = () => tokenTag()?.content ?? "";

async function send(method: string, url: string, body: unknown, init: RequestInit) {
  const raw = body instanceof Blob || body instanceof FormData;
  const headers: Record<string, string> = { "X-CSRFToken": csrfToken() };
  if (body !== undefined && !raw) headers["Content-Type"] = "application/json";
  try {
    return await fetch(url, { ...init, method, headers, body: raw ? body : JSON.stringify(body) });
  } catch (error) {
    if (init.signal?.aborted) throw error;
    throw new ApiError(0, "The server cannot be reached.");
  }
}

/** Sends JSON, a Blob or a form, and gives the answer: its JSON, or null when it has none. */
export async function api<T>(method: string, url: string, body?: unknown, init: RequestInit = {}) {
  let response = await send(method, url, body, init);
  // Signing in again in another tab changes the CSRF token; a refusal carries the new one.
  const renewed = response.headers.get("X-CSRFToken");
  const tag = tokenTag();
  if (renewed && tag) {
    tag.content = renewed;
    response = await send(method, url, body, init);
  }
  if (!response.ok) {
    const answer = await response.json().catch(() => ({}));
    throw new ApiError(response.status, answer.message ?? response.statusText);
  }
  return (response.status === 204 ? null : await response.json()) as T;
}
