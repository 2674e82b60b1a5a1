// Writes one value as text, as OpenAPI's styles say.
import { isObject } from "../../base/objects.ts";
import { quote } from "../../base/text.ts";
import { invalidInput } from "../../contract/arguments.ts";
import type { Node } from "./document.ts";
import { COLLECTION_FORMAT } from "./upgrade.ts";

/** How a list or an object is written. */
export interface Style {
  /** As JSON, as `key[field]=1`, or as items. */
  kind: "json" | "deep" | "items";
  /** Whether each item or field stands alone, with its own name. */
  explode: boolean;
  /** What stands between the items otherwise. */
  delimiter: string;
}

/** A name and a value, both encoded. */
export type Pair = [name: string, value: string];

/** The style of a parameter or field that is written as JSON. */
export const JSON_STYLE: Style = { kind: "json", explode: false, delimiter: "," };

const STYLES = new Map([
  ["path", ["simple"]],
  ["header", ["simple"]],
  ["query", ["form", "spaceDelimited", "pipeDelimited", "deepObject"]],
]);

const DELIMITERS = new Map<unknown, string>([
  ["spaceDelimited", " "],
  ["pipeDelimited", "|"],
  ["ssv", " "],
  ["pipes", "|"],
  ["tsv", "\t"],
]);

/** A form repeats a key for each item under it, so small arguments could make a huge request. */
const MAX_FORM_LENGTH = 32 * 2 ** 20;

/** The style that a parameter or an encoding declares. Throws, with the reason, if it is not supported. */
export function styleOf(key: string, place: string, declared: Node): Style {
  const styles = STYLES.get(place);
  if (!styles) throw new Error(`its parameter ${quote(key)} is in the ${place}, which is not supported`);
  const { style = styles[0], explode = style === "form", [COLLECTION_FORMAT]: format } = declared;
  if (!styles.includes(String(style))) {
    throw new Error(`its parameter ${quote(key)} has the style ${style}, which is not supported`);
  }
  return {
    kind: style === "deepObject" ? "deep" : "items",
    explode: format ? format === "multi" : Boolean(explode),
    delimiter: DELIMITERS.get(format ?? style) ?? ",",
  };
}

/** Text as a part of a URL. */
export function encode(text: string): string {
  // `encodeURIComponent` throws on a lone surrogate.
  return encodeURIComponent(text.replace(/\p{Cs}/gu, "\ufffd"));
}

/** A plain value as text. */
export function scalar(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** The items of a list, or the keys and values of an object. */
function itemsOf(value: unknown): string[] {
  return (isObject(value) ? Object.entries(value).flat() : [value].flat()).map(scalar);
}

/** A value in a path or a header. */
export function simple(value: unknown, { kind, explode, delimiter }: Style): string {
  if (kind === "json") return JSON.stringify(value);
  if (!explode || !isObject(value)) return value === null ? "" : itemsOf(value).join(delimiter);
  return Object.entries(value).map(([key, field]) => `${key}=${scalar(field)}`).join(",");
}

/** A value in a query or a form. With no style, what is nested gets brackets, and a plain list repeats its name. */
export function* pairsOf(key: string, value: unknown, style?: Style): Generator<Pair> {
  const isPlainList = Array.isArray(value) && value.every((item) => typeof item !== "object");
  if (style?.kind === "json") yield [encode(key), encode(JSON.stringify(value))];
  else if (value === null || (style ? style.kind === "deep" : !isPlainList)) {
    yield* deepPairs(encode(key), value);
  } else if (style && !style.explode) {
    const { delimiter } = style;
    yield [
      encode(key),
      itemsOf(value).map(encode).join(/\s/.test(delimiter) ? encode(delimiter) : delimiter),
    ];
  } else {
    for (const [name, field] of isObject(value) ? Object.entries(value) : [[key, value] as const]) {
      for (const item of [field].flat()) yield [encode(name), encode(scalar(item))];
    }
  }
}

/** `card[number]=1` and `ids[0]=a`. */
function* deepPairs(name: string, value: unknown): Generator<Pair> {
  if (typeof value !== "object" || value === null) {
    return yield [name, value === null ? "" : encode(scalar(value))];
  }
  for (const [key, field] of Object.entries(value)) yield* deepPairs(`${name}%5B${encode(key)}%5D`, field);
}

/** The text of a query or a form. Throws INVALID_INPUT if it is too long. */
export function joined(values: Iterable<Pair>[]): string {
  const texts: string[] = [];
  let length = 0;
  for (const pairs of values) {
    for (const [name, value] of pairs) {
      if ((length += name.length + value.length) > MAX_FORM_LENGTH) {
        throw invalidInput([{
          path: "",
          message: "the request would be larger than 32 MiB",
          code: "invalid_value",
        }]);
      }
      texts.push(`${name}=${value}`);
    }
  }
  return texts.join("&");
}
