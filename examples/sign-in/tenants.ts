export const TENANTS = ["acme", "globex"];

/** A tenant's MCP URL, which is also the audience of its tokens. */
export function resourceOf(origin: string, tenant: string): string {
  return `${origin}/${tenant}/mcp`;
}

/** The tenant that a URL belongs to, if there is one. */
export function tenantOf(url: string | URL): string | undefined {
  const [, name] = new URL(url).pathname.split("/");
  return TENANTS.find((tenant) => tenant === name);
}
