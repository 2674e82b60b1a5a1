import { isScope } from "../core/contract/kit.ts";
import { metadataUrl } from "./metadata.ts";

/** The `WWW-Authenticate` header of RFC 6750, which says what to ask for and where the metadata is. */
export function challengeFor(resource: string, scopes: readonly unknown[], error?: string): string {
  // MCP keeps offline_access out of challenges: a refresh token is no need of the resource's.
  const scope = [...new Set(scopes)].filter((name) => isScope(name) && name !== "offline_access").join(" ");
  const parameters = Object.entries({ error, scope, resource_metadata: metadataUrl(resource).href })
    .filter(([, value]) => value)
    .map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return `Bearer ${parameters.join(", ")}`;
}
