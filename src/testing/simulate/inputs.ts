// Makes up arguments that fit a capability's input schema.
import { fieldsOf, isObject } from "../../base/objects.ts";
import { type CapabilityInfo, KIT_ARGUMENTS } from "../../contract/kit.ts";
import { compiled } from "../../schema/constraints.ts";
import { isFileSchema } from "../../schema/file-form.ts";
import type { JsonSchema } from "../../schema/json-schema.ts";
import { oneOf, type Random } from "./random.ts";

/** What arguments are made from. */
export interface Source {
  random: Random;
  info: CapabilityInfo;
  /** The ids that the run has seen. */
  ids(resource: string): string[];
  /** The view of the record that the call is for. */
  data: unknown;
  now: number;
}

const DAY_MS = 24 * 60 * 60 * 1000;

/** How large a number gets whose schema sets no limit. */
const USUAL_RANGE = 100_000;

const WORDS = ["Acme", "Globex", "a", "Zoë O'Neil", "x1", "12", "EUR", "USD", "DE", "sku-1", "ABC-123"];

/** The input of a call, without the kit's own arguments. */
export function inputFor(source: Source): Record<string, unknown> {
  const { input_schema: { properties = {}, required }, kind } = source.info;
  const own = [...KIT_ARGUMENTS, "cursor", ...kind === "create" || kind === "stateless" ? [] : ["id", "ids"]];
  const fields = Object.entries(properties).filter(([name]) => !own.includes(name));
  return objectFor({ properties: Object.fromEntries(fields), required }, [], source);
}

function objectFor(
  { properties = {}, required = [] }: JsonSchema,
  path: string[],
  source: Source,
): Record<string, unknown> {
  const chosen = Object.entries(properties).filter(([name]) =>
    required.includes(name) || source.random() < 0.5
  );
  return Object.fromEntries(chosen.map(([name, field]) => [name, valueFor(field, [...path, name], source)]));
}

function valueFor(schema: JsonSchema, path: string[], source: Source): unknown {
  const { random, info, ids } = source;
  if (schema.anyOf) return valueFor(oneOf(random, schema.anyOf), path, source);
  if (schema.enum) return oneOf(random, schema.enum);
  if (schema.type === "null") return null;
  if (Array.isArray(schema.examples) && random() < 0.5) return oneOf(random, schema.examples);
  if (schema.type === "array") {
    const { minItems = 0, maxItems = Infinity } = schema as Record<string, number>;
    const length = Math.min(Math.max(minItems, oneOf(random, [0, 1, 1, 1, 2, 2, 3])), maxItems);
    return Array.from({ length }, () => valueFor(fieldsOf(schema.items), path, source));
  }

  const isNumber = schema.type === "integer" || schema.type === "number";
  const referred = info.fields?.[path.join(".")]?.references;
  const id = referred && oneOf(random, ids(referred));
  if (id) return isNumber ? Number(id) : id;
  if (isNumber) return numberFor(schema, source);
  if (schema.type === "boolean") return random() < 0.5;
  if (schema.type !== "object") return textFor(schema, source);
  if (!isFileSchema(schema)) return objectFor(schema, path, source);
  const types = schema.properties!.mime_type.examples as string[] | undefined;
  return { name: "file", mime_type: oneOf(random, types ?? ["text/plain"]), text: oneOf(random, WORDS) };
}

/** Most bugs are at a limit, or at a number that the record has. The rest are as often small as large. */
function numberFor(schema: JsonSchema, { random, data }: Source): number {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf } = schema as Record<
    string,
    number
  >;
  const step = multipleOf ?? (schema.type === "integer" ? 1 : 0.01);
  const most = maximum ?? (exclusiveMaximum ?? Infinity) - step;
  const least = minimum ?? (exclusiveMinimum ?? -Infinity) + step;
  const own = Object.values(isObject(data) ? data : {}).filter((value) => typeof value === "number");
  const start = Number.isFinite(least) ? least : Math.min(0, most);

  const choice = random();
  const value = choice < 0.25 && own.length
    ? oneOf(random, own) * oneOf(random, [1, 1, 0.5])
    : choice > 0.9
    ? oneOf(random, [least, most, 0, -1].filter(Number.isFinite))
    : start + Math.min(most - start + 1, USUAL_RANGE) ** random() - 1;
  const steps = Math.min(
    Math.max(Math.round(value / step), Math.ceil(least / step)),
    Math.floor(most / step),
  );
  return step < 1 ? Number((steps * step).toFixed(6)) + 0 : steps * step + 0;
}

function textFor(
  { format = "", pattern, minLength = 0, maxLength }: JsonSchema,
  { random, now }: Source,
): string {
  const time = new Date(now + oneOf(random, [-40, -1, 0, 1, 3, 20, 40]) * DAY_MS).toISOString();
  const digits = String(Math.floor(random() * 1e12)).padStart(12, "0");
  const formatted: Record<string, string> = {
    "date-time": `${time.slice(0, 19)}Z`,
    date: time.slice(0, 10),
    time: time.slice(11, 19),
    duration: "P1D",
    email: `${oneOf(random, ["ann", "bo", "cy"])}@example.com`,
    hostname: "example.com",
    ipv4: "192.0.2.1",
    uri: "https://example.com/a",
    uuid: `00000000-0000-4000-8000-${digits}`,
  };
  if (format in formatted) return formatted[format];

  // Text can't be made from any pattern, so the usual kinds are tried against it.
  const regex = compiled(pattern);
  const candidates = regex ? [...WORDS, time.slice(0, 7), digits, ...Object.values(formatted)] : WORDS;
  const fitted = candidates.map((text) =>
    text.padEnd(Number(minLength), text.at(-1)).slice(0, maxLength as number)
  );
  return oneOf(random, fitted.filter((text) => regex?.test(text) ?? true)) ?? "";
}
