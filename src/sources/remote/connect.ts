import type { ChatKitError } from "../../contract/error.ts";
import type { AuthInfo, Kit, TypedKit } from "../../contract/kit.ts";
import { httpKitCall } from "./http-call.ts";
import { createRemoteKit, readManifest } from "./remote-kit.ts";
import { type HttpClientOptions, request } from "./request.ts";

/** A client with the types of the kit `Owner`. */
export type ClientOf<Owner> = "~api" extends keyof Owner ? TypedKit<NonNullable<Owner["~api" & keyof Owner]>>
  : Kit;

/**
 * Fetches the manifest from a kit's HTTP API, and returns a remote kit that forwards calls to that API. For
 * typed calls, write `connectKit<typeof kit>`.
 *
 * If the owner's `isEdge` accepts the request, the remote kit has every capability. Otherwise it has those
 * that the caller in `headers` may see.
 *
 * @example
 * ```ts
 * import { connectKit } from "@afford/chat-kit/remote";
 *
 * const client = await connectKit({
 *   baseUrl: "https://api.example.com/api/kit",
 *   headers: { authorization: "Bearer ..." },
 * });
 * const invoice = await client.call("invoice_get", { id: "i1" });
 * ```
 */
export async function connectKit<Owner extends Kit = Kit>(
  options: HttpClientOptions,
): Promise<ClientOf<Owner>> {
  const kit = createRemoteKit({
    manifest: await request(options, { path: "manifest?all=1" }).catch(withAdvice),
    call: httpKitCall(options),
    listFor: async (auth?: AuthInfo) =>
      readManifest(await request(options, { path: "manifest", auth })).capabilities,
  });
  // The types can't be checked: the caller states which kit is at that address.
  return kit as ClientOf<Owner>;
}

function withAdvice(error: ChatKitError): never {
  if (error.code === "UNAUTHENTICATED") {
    error.message += " (`headers` must hold a caller's credentials, or pass the owner's `isEdge` check)";
  }
  if (error.code === "NOT_FOUND") {
    error.message += " (`baseUrl` must end in the API's path, such as /api/kit)";
  }
  throw error;
}
