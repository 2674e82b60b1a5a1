/** Parses an http or https URL that has no user name or password. Undefined for anything else. */
export function parseWebUrl(address: string | URL): URL | undefined {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  return url && /^https?:$/.test(url.protocol) && !url.username && !url.password ? url : undefined;
}

/** Parses a URL that paths will be added to. Undefined unless it is http or https, with only a host and a path. */
export function parseBaseUrl(address: string | URL): URL | undefined {
  const url = parseWebUrl(address);
  return url && url.href === url.origin + url.pathname ? url : undefined;
}
