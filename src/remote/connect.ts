import type { ChatKitError } from "../core/contract/error.ts";
import type { AuthInfo, Kit, TypedKit } from "../core/contract/kit.ts";
import { httpKitCall } from "./http-call.ts";
import { createRemoteKit, readManifest } from "./remote-kit.ts";
import { type HttpClientOptions, request } from "./request.ts";

/** A client with the types of the kit `Owner`. */
export type ClientOf<Owner> = "~api" extends keyof Owner ? TypedKit<NonNullable<Owner["~api" & keyof Owner]>>
  : Kit;

/**
 * Fetches a kit's manifest and returns a kit that stands for it, typed by `connectKit<typeof kit>`. The
 * manifest is the whole one where the owner's `isEdge` says so, and otherwise that of the caller in `headers`.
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
    error.message += " (`headers` must sign in, or pass the owner's `isEdge`)";
  }
  if (error.code === "NOT_FOUND") {
    error.message += " (`baseUrl` must end in the API's path, such as /api/kit)";
  }
  throw error;
}
