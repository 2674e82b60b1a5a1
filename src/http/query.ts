import { invalidInput } from "../core/contract/arguments.ts";
import { alternativesOf, argumentOf } from "../core/contract/text-arguments.ts";
import { clip, isObject, type JsonSchema, MAX_DEPTH } from "../schema/json.ts";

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
    else holder[last] = key.endsWith("[]") ? [value] : argumentOf([value], fieldAt([...names, last], schema));
  }
  return args;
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
