/** A JSON-RPC connection to the parent window. */
export interface Rpc {
  request<Result>(method: string, params: object, signal?: AbortSignal): Promise<Result>;
  notify(method: string, params?: object): void;
}

type Handlers = Record<string, (params: never) => void>;

/**
 * Connects to the chat app. A handler receives a notification or a request. The response to a request is
 * always `{}`.
 */
export function connectParent(handlers: Handlers): Rpc {
  const waiting = new Map<unknown, (reply: { result?: unknown; error?: unknown }) => void>();
  let lastId = 0;
  // A sandboxed page can't know the chat app's origin.
  const post = (message: object): void => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");

  addEventListener("message", ({ source, data }: MessageEvent) => {
    // A page that is not in a frame is its own parent, and would respond to itself.
    if (source !== parent || source === self || data?.jsonrpc !== "2.0") return;
    const { id, method, params } = data;
    if (method === undefined) {
      waiting.get(id)?.(data);
      return void waiting.delete(id);
    }
    const known = Object.hasOwn(handlers, method);
    if (known) handlers[method]((params ?? {}) as never);
    if (id === undefined) return;
    post(known ? { id, result: {} } : { id, error: { code: -32601, message: "Method not found" } });
  });

  return {
    notify: (method, params = {}) => post({ method, params }),
    request: (method, params, signal) =>
      new Promise((resolve, reject) => {
        const id = ++lastId;
        function cancel(): void {
          waiting.delete(id);
          post({ method: "notifications/cancelled", params: { requestId: id } });
          reject(signal!.reason);
        }
        signal?.addEventListener("abort", cancel);
        waiting.set(id, ({ result, error }) => {
          signal?.removeEventListener("abort", cancel);
          error ? reject(error) : resolve(result as never);
        });
        post({ id, method, params });
      }),
  };
}
