import { fieldsOf, isObject } from "../../base/objects.ts";
import { invalidInput, requireArguments } from "../../contract/arguments.ts";
import { unknownCapability } from "../../contract/error.ts";
import { type CallOptions, TRACEPARENT } from "../../contract/kit.ts";
import { isCallResult } from "../../contract/wire.ts";
import { parseJson, toJson } from "../../base/json.ts";
import { requireEnvelope } from "./outcome.ts";
import type { RemoteCall } from "./remote-kit.ts";
import { type HttpClientOptions, request } from "./request.ts";

const NDJSON = "application/x-ndjson";

/**
 * Creates a transport for {@linkcode createRemoteKit} that calls a kit's HTTP API. It never retries, and
 * never follows a redirect.
 *
 * @example
 * ```ts
 * import { createRemoteKit, httpKitCall } from "@afford/chat-kit/remote";
 * declare const manifest: unknown; // saved at build time, so that start-up needs no request
 *
 * const kit = createRemoteKit({ manifest, call: httpKitCall({ baseUrl: "https://api.example.com/api/kit" }) });
 * ```
 */
export function httpKitCall(client: HttpClientOptions): RemoteCall {
  return async ({ capability, args, auth, signal, idempotencyKey, traceparent = "", onProgress }) => {
    // In a URL, an empty name or a name of dots would point at the base or above it.
    if (/^\.*$/.test(capability)) throw unknownCapability(capability, []);
    const headers: Record<string, string> = {
      "content-type": "application/json",
      accept: onProgress ? `${NDJSON}, application/json` : "application/json",
      "x-kit-wrap": "1",
    };
    if (TRACEPARENT.test(traceparent)) headers.traceparent = traceparent;
    // A key that a header can't carry unchanged is sent as an argument.
    if (/^[!#-~]+$/.test(idempotencyKey ?? "")) headers["idempotency-key"] = idempotencyKey!;
    else if (idempotencyKey) args = { idempotency_key: idempotencyKey, ...requireArguments(args) };

    const read = onProgress && ((response: Response) => readEvents(response, onProgress));
    const path = encodeURIComponent(capability);
    const body = await request(client, { path, auth, signal, headers, body: serialize(args), read });
    if (isCallResult(body)) return { envelope: body };
    const { envelope, text } = fieldsOf(body);
    return { envelope: requireEnvelope(envelope), text: typeof text === "string" ? text : undefined };
  };
}

function serialize(args: unknown): string {
  try {
    return JSON.stringify(toJson(args ?? {}, true));
  } catch {
    throw invalidInput([{ path: "", message: "the arguments can't be written as JSON" }]);
  }
}

/**
 * Passes each line of progress to `onProgress`, and returns the last line, which is the result or the error.
 */
async function readEvents(response: Response, onProgress: CallOptions["onProgress"]): Promise<unknown> {
  if (!response.headers.get("content-type")?.startsWith(NDJSON)) return parseJson(await response.text());
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  let last: unknown;
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = chunk.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop()!;
    for (const line of lines.filter(Boolean)) {
      const { progress } = fieldsOf(last = parseJson(line));
      try {
        if (isObject(progress)) await onProgress?.(progress);
      } catch {
        onProgress = undefined; // a listener that throws must not fail a write
      }
    }
  }
  return last;
}
