import type { CapabilityInfo, Route } from "./kit.ts";

/** The names of a path's `:params`. */
export function routeParameters(path: string): string[] {
  return path.split("/").filter((segment) => segment.startsWith(":")).map((segment) => segment.slice(1));
}

/** A path without the names of its `:params`. Paths with the same pattern answer the same requests. */
export function routePattern(path: string): string {
  return path.replace(/:[^/]*/g, ":");
}

/** Throws where a declared route is malformed, can't be served, or answers the same requests as another. */
export function checkRoutes(capabilities: CapabilityInfo[]): void {
  const taken = new Map([["GET /manifest", "the manifest"], ["GET /openapi.json", "the OpenAPI document"]]);
  for (const { name, read_only } of capabilities) {
    for (const method of read_only ? ["POST", "GET"] : ["POST"]) taken.set(`${method} /${name}`, name);
  }
  for (const capability of capabilities) {
    const { name, route } = capability;
    if (!route) continue;
    const pattern = `${route.method} ${routePattern(String(route.path))}`;
    const holder = taken.get(pattern) ?? name;
    const fault = holder === name ? faultOf(route, capability) : `clashes with that of ${holder}`;
    if (fault) {
      throw new TypeError(`Cannot define "${name}": the route ${route.method} ${route.path} ${fault}`);
    }
    taken.set(pattern, name);
  }
}

function faultOf({ method, path }: Route, { read_only, input_schema }: CapabilityInfo): string | undefined {
  if (!/^(GET|POST|PUT|PATCH|DELETE)$/.test(method)) return "needs one of GET, POST, PUT, PATCH, DELETE";
  if (!/^(\/(:\w+|[\w~-][\w.~-]*))+$/.test(path)) return "needs a path like /expenses/:id";
  if (method === "GET" && !read_only) return "would make a write on GET; use POST";
  if (method === "POST" && /^\/:\w+$/.test(path)) {
    return "clashes with every capability's own path, and would run for a mistyped name; add a fixed segment";
  }
  const fields = Object.keys(input_schema.properties ?? {});
  const stray = routeParameters(path).find((name, at, all) =>
    !fields.includes(name) || all.indexOf(name) < at
  );
  return stray && `has ":${stray}", which is repeated or is not one of its arguments: ${fields.join(", ")}`;
}
