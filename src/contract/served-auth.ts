import type { AuthInfo, CapabilityInfo, Kit } from "./kit.ts";
import { MANIFEST_EXTRAS } from "./manifest.ts";

/** The capabilities of every remote kit. They reveal a remote kit behind a wrapper that was not made by a spread. */
export const remoteCapabilities: WeakSet<CapabilityInfo> = new WeakSet();

/** The token of a caller who has none. A remote kit sends such a call with no `Authorization` header. */
export const NO_TOKEN = "";

/** Converts the credentials that came with a request to the ones that a kit is called with. */
export type ServedAuth = (auth: AuthInfo | undefined) => AuthInfo | undefined;

/**
 * A remote kit sends a call that has no token as its author. A server's callers are other people, so it must say
 * that they have no token. It says so in `auth`, which every wrapper passes on, also to `listFor`. Any other kit gets
 * the credentials unchanged.
 */
export function servedAuthFor(kit: Kit): ServedAuth {
  const isRemote = MANIFEST_EXTRAS in kit || kit.list().some((info) => remoteCapabilities.has(info));
  return (auth) => isRemote && !auth?.token ? { ...auth, token: NO_TOKEN } : auth;
}
