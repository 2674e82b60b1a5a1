import { quote } from "../../base/text.ts";
import { invalidInput } from "../../contract/arguments.ts";
import { ChatKitError } from "../../contract/error.ts";
import type { CapabilityInfo, Kit } from "../../contract/kit.ts";
import { checkRoutes } from "../../contract/routes.ts";
import { wrongMethod } from "../hosting/status.ts";

/** The capability that a request names, and the arguments in its path. */
export interface Match {
  name: string;
  params?: Record<string, string>;
}

/** The methods of a capability's default path, `/{name}`. */
export function defaultMethods({ name, read_only }: CapabilityInfo): string[] {
  return read_only && name !== "manifest" ? ["GET", "POST"] : ["POST"];
}

/**
 * Finds the capability for a method and a path under the base. Throws if the path or the method is unknown.
 */
export function createRouter(kit: Kit): (method: string, path: string) => Match {
  checkRoutes(kit.list()); // a remote kit's routes have not been checked in this process
  // Where two patterns fit a path, the one whose fixed segment comes first wins.
  const rank = (pattern: string[]): string =>
    pattern.map((segment) => Number(segment.startsWith(":"))).join("");
  const routes = kit.list()
    .flatMap(({ name, route }) =>
      route ? [{ name, method: route.method, pattern: route.path.split("/").slice(1) }] : []
    )
    .sort((a, b) => rank(a.pattern).localeCompare(rank(b.pattern)));

  return (method, path) => {
    // Most requests are a POST to a name as it is spelt, and need no splitting or decoding.
    const plain = method === "POST" && kit.get(path.slice(1));
    if (plain) return { name: plain.name };

    const segments = path.replace(/\/$/, "").split("/").slice(1).map(decode);
    const named = segments.length === 1 ? kit.get(segments[0]) : undefined;
    const allow = named ? defaultMethods(named) : [];
    if (allow.includes(method)) return { name: named!.name };

    for (const route of routes) {
      const params = bind(route.pattern, segments);
      if (params && route.method === method) return { name: route.name, params };
      if (params) allow.push(route.method);
    }
    if (allow.length) throw wrongMethod([...new Set(allow)]);
    // An unknown name still goes to the kit: it suggests the nearest name, and an edge's owner may know the
    // name.
    if (method === "POST" && segments.length === 1) return { name: segments[0] };
    throw new ChatKitError("NOT_FOUND", `There is no route for ${method} ${quote(path)}`);
  };
}

function bind(pattern: string[], segments: string[]): Record<string, string> | undefined {
  if (pattern.length !== segments.length) return undefined;
  const params: Record<string, string> = {};
  for (const [index, part] of pattern.entries()) {
    if (part.startsWith(":") && segments[index]) params[part.slice(1)] = segments[index];
    else if (part !== segments[index]) return undefined;
  }
  return params;
}

function decode(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    throw invalidInput([{
      path: "",
      message: `the path has a broken escape in ${quote(segment)}: percent-encode it as UTF-8`,
    }]);
  }
}
