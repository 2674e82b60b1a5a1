import { invalidInput } from "../core/contract/arguments.ts";
import { clip, isObject, type JsonSchema, MAX_DEPTH, parseJson } from "../schema/json.ts";

/**
 * The arguments in a query string. A repeated key is a list, and `payee[name]` a field of an object.
 * Values stay text: the pipeline's repair reads them as their schema says.
 */
export function queryArguments(query: string, schema: JsonSchema | undefined): Record<string, unknown> {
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
    else holder[last] = isItem(value, [...names, last], schema) ? [value] : value;
  }
  return args;
}

/** Whether a value is one item of a list, commas and all, rather than the whole list as JSON. */
function isItem(value: string, names: string[], schema: JsonSchema | undefined): boolean {
  const field = names.reduce((object, name) => object?.properties?.[name], schema);
  return field?.type === "array" && value !== "" && !Array.isArray(parseJson(value));
}

function mixed(key: string): Error {
  return invalidInput([{ path: clip(key, 80), message: "given both as a value and as an object" }]);
}
