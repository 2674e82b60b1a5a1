import type { Awaitable } from "../../base/awaitable.ts";

/** An operation of an OpenAPI document, as `include` sees it. */
export interface OpenApiOperation {
  /** The name that its capability gets. */
  name: string;
  /** Its id in the document, if it has one. */
  operationId: string | undefined;
  /** Its method, in upper case. */
  method: string;
  /** Its path, such as `/pets/{id}`. */
  path: string;
  /** Its tags. */
  tags: string[];
}

/** Where a REST API is, and how it is called. */
export interface OpenApiSourceOptions<Principal = unknown> {
  /** The URL that the document's paths are added to. The document's own `servers` are never used. */
  baseUrl: string | URL;
  /**
   * The operations to serve, by name or `operationId`, or a function that chooses. Without it all are served, and
   * each DELETE asks for confirmation.
   */
  include?: readonly string[] | ((operation: OpenApiOperation) => boolean);
  /** Headers for each request, such as a key. The caller's own token is never sent unless it is given here. */
  headers?: Record<string, string> | ((principal: Principal) => Awaitable<Record<string, string>>);
  /** The names of parameters and body fields to leave out of every capability, such as a `token` that `headers` replaces. */
  omit?: readonly string[];
  /** The function that sends each request. The default is the global `fetch`. */
  fetch?(url: string, init: RequestInit): Promise<Response>;
  /** How many milliseconds a request may take, including its response body. The default is 30,000. */
  timeoutMs?: number;
  /** Set it to false to stop the warnings on stderr about operations that are left out. */
  lint?: boolean;
}
