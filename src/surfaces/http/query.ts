import { clip, quote } from "../../base/text.ts";
import { invalidInput } from "../../contract/arguments.ts";
import { argumentOf, fieldAt, takesOnly } from "../../contract/text-arguments.ts";
import type { JsonSchema } from "../../schema/json-schema.ts";
import { MAX_DEPTH } from "../../schema/walk.ts";

/** The arguments in a query string. */
export function queryArguments(query: string, schema: JsonSchema | undefined): Record<string, unknown> {
  requireUtf8(query);
  return namedArguments(new URLSearchParams(query), schema);
}

/**
 * The arguments in a list of names and values. A repeated name is a list, `payee[name]` a field of an object, and
 * `lines[0]` an item. Text stays text: the pipeline's repair reads it as its schema says.
 */
export function namedArguments(
  pairs: Iterable<[string, string | File]>,
  schema: JsonSchema | undefined,
): Record<string, unknown> {
  const args: Record<string, unknown> = Object.create(null);
  const holders = new Set<unknown>();
  for (const [key, value] of pairs) {
    const names = key.replace(/\[\]$/, "").replaceAll("]", "").split("[", MAX_DEPTH + 2);
    const last = names.pop()!;
    let holder = args;
    for (const name of names) {
      if (!(name in holder)) holders.add(holder[name] = Object.create(null));
      if (!holders.has(holder[name])) throw mixed(key);
      holder = holder[name] as typeof args;
    }
    const earlier = holder[last];
    if (holders.has(earlier)) throw mixed(key);
    if (Array.isArray(earlier)) earlier.push(value);
    else if (earlier !== undefined) holder[last] = [earlier, value];
    else holder[last] = key.endsWith("[]") ? [value] : argumentOf([value], fieldAt([...names, last], schema));
  }

  function withLists(holder: typeof args, schema: JsonSchema | undefined): unknown {
    const names = Object.keys(holder);
    for (const name of names) {
      if (holders.has(holder[name])) {
        holder[name] = withLists(holder[name] as typeof args, fieldAt([name], schema));
      }
    }
    // An object keeps such names in the order of their numbers.
    const isList = takesOnly(schema, "array") && names.every((name) => /^(0|[1-9]\d{0,8})$/.test(name));
    return isList ? Object.values(holder) : holder;
  }
  return withLists(args, schema) as typeof args;
}

/** URLSearchParams would put U+FFFD for an escape that is not UTF-8. A `%` that begins no escape stays as it is. */
function requireUtf8(query: string): void {
  if (!query.includes("%")) return;
  for (const pair of query.split("&")) {
    try {
      decodeURIComponent(pair.replace(/%(?![\da-f]{2})/gi, "%25"));
    } catch {
      const message = `the query string has a broken escape in ${quote(pair)}: percent-encode it as UTF-8`;
      throw invalidInput([{ path: "", message }]);
    }
  }
}

function mixed(key: string): Error {
  return invalidInput([{ path: clip(key, 80), message: "given both as a value and as an object" }]);
}
