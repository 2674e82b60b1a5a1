/** Parses a URL that paths will be added to. Undefined unless it is http or https, with only a host and a path. */
export function parseBaseUrl(address: string | URL): URL | undefined {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  return url && /^https?:$/.test(url.protocol) && url.href === url.origin + url.pathname ? url : undefined;
}
