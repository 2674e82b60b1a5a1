const WELL_KNOWN = "/.well-known/oauth-protected-resource";

/**
 * Where a resource's metadata is: RFC 9728 puts the well-known path between the host name and the resource's
 * path.
 */
export function metadataUrl(resource: string): URL {
  const { origin, pathname } = new URL(resource);
  return new URL(origin + WELL_KNOWN + (pathname === "/" ? "" : pathname));
}

/** Converts a request for metadata into a request to the resource that the metadata describes. */
export function requestToResource({ url, method, headers }: Request): Request | undefined {
  const { origin, pathname } = new URL(url);
  const asks = `${pathname}/`.startsWith(`${WELL_KNOWN}/`) && ["GET", "HEAD", "OPTIONS"].includes(method);
  return asks ? new Request(origin + pathname.slice(WELL_KNOWN.length), { headers }) : undefined;
}

/** What the metadata says. */
export interface ProtectedResource {
  resource: string;
  issuer: string;
  scopes: readonly string[];
}

/** The metadata. It is public, and clients that run in a browser read it from their own origins. */
export function metadataResponse(method: string, { resource, issuer, scopes }: ProtectedResource): Response {
  const cors = { "access-control-allow-origin": "*", "access-control-allow-headers": "*" };
  if (method === "OPTIONS") return new Response(null, { status: 204, headers: cors });
  const metadata = {
    resource,
    authorization_servers: [issuer],
    bearer_methods_supported: ["header"],
    ...scopes.length && { scopes_supported: scopes },
  };
  return new Response(JSON.stringify(metadata), { headers: { ...cors, "content-type": "application/json" } });
}
