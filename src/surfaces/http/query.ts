import { isObject } from "../../base/objects.ts";
import { clip, quote } from "../../base/text.ts";
import { invalidInput } from "../../contract/arguments.ts";
import { alternativesOf, argumentOf } from "../../contract/text-arguments.ts";
import type { JsonSchema } from "../../schema/json-schema.ts";
import { MAX_DEPTH } from "../../schema/walk.ts";

/**
 * The arguments in a query string. A repeated key is a list, and `payee[name]` a field of an object.
 * Values stay text: the pipeline's repair reads them as their schema says.
 */
export function queryArguments(query: string, schema: JsonSchema | undefined): Record<string, unknown> {
  requireUtf8(query);
  const args: Record<string, unknown> = Object.create(null);
  for (const [key, value] of new URLSearchParams(query)) {
    const names = key.replace(/\[\]$/, "").replaceAll("]", "").split("[", MAX_DEPTH + 2);
    const last = names.pop()!;
    let holder = args;
    for (const name of names) {
      const inner = holder[name] ??= Object.create(null);
      if (!isObject(inner)) throw mixed(key);
      holder = inner;
    }
    const earlier = holder[last];
    if (isObject(earlier)) throw mixed(key);
    if (Array.isArray(earlier)) earlier.push(value);
    else if (earlier !== undefined) holder[last] = [earlier, value];
    else holder[last] = key.endsWith("[]") ? [value] : argumentOf([value], fieldAt([...names, last], schema));
  }
  return args;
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

function fieldAt(names: string[], schema: JsonSchema | undefined): JsonSchema | undefined {
  return names.reduce(
    (object, name) => alternativesOf(object).find(({ properties }) => properties?.[name])?.properties?.[name],
    schema,
  );
}

function mixed(key: string): Error {
  return invalidInput([{ path: clip(key, 80), message: "given both as a value and as an object" }]);
}
