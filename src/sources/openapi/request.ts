// Writes arguments into a request, as OpenAPI's styles say.
import { fieldsOf, isObject } from "../../base/objects.ts";
import { invalidInput } from "../../contract/arguments.ts";
import type { Argument, Body, Inputs } from "./arguments.ts";

/** A request, without its base URL or the author's headers. */
export interface ApiRequest {
  /** The path and the query. */
  target: string;
  headers: Headers;
  body: string | undefined;
}

type Pair = [name: string, value: string];

const DELIMITERS: Record<string, string | undefined> = { spaceDelimited: "%20", pipeDelimited: "|" };

/** Throws unless a path of the document stays under the base URL. Some end in a query or a fragment of their own. */
export function checkPath(path: string): void {
  if (!path.startsWith("/") || hasDotSegment(path.replace(/%2e/gi, "."))) {
    throw new Error("its path must start with a slash, and have no . or .. as a segment");
  }
}

/** The request for these arguments. Throws INVALID_INPUT for a value that would change what is called. */
export function requestFor(template: string, inputs: Inputs, args: Record<string, unknown>): ApiRequest {
  const given = (place: Argument["place"]): Argument[] =>
    inputs.arguments.filter((one) => one.place === place && Object.hasOwn(args, one.name));
  const [path, ownQuery] = template.split("#")[0].split("?");

  const filled = path.replace(/\{([^}]*)\}/g, (_, key) => {
    const argument = given("path").find((one) => one.key === key)!;
    const text = simple(args[argument.name], argument);
    // A server or a proxy may decode a slash before it resolves the dots.
    if (!text || hasDotSegment(text)) {
      throw refusal(argument, "expected a value that is not empty, and has no . or .. as a path segment");
    }
    return encode(text);
  });
  const pairs = given("query").flatMap((one) => queryPairs(one, args[one.name]));
  const query = [ownQuery, joined(pairs)].filter(Boolean).join("&");

  const headers = new Headers();
  for (const argument of given("header").filter(({ name }) => args[name] !== null)) {
    const text = simple(args[argument.name], argument);
    if (/[^ -~]/.test(text)) {
      throw refusal(argument, "expected only printable ASCII, since it is sent as a header");
    }
    headers.set(argument.key, text);
  }

  const [whole] = given("body");
  const fields = given("field");
  const { body } = inputs;
  const hasBody = body && (whole || fields.length || body.required);
  if (hasBody) headers.set("content-type", body.mediaType);
  const value = whole
    ? args[whole.name]
    : Object.fromEntries(fields.map(({ key, name }) => [key, args[name]]));
  const bodyText = ({ format }: Body): string =>
    format === "json" && !whole ? jsonOf(fields, args) : BODY_TEXT[format](value);
  return {
    target: filled + (query && `?${query}`),
    headers,
    body: hasBody ? bodyText(body) : undefined,
  };
}

const BODY_TEXT = {
  json: JSON.stringify,
  text: String,
  form: (value: unknown): string =>
    joined(Object.entries(fieldsOf(value)).flatMap(([key, field]) => deepPairs(key, field))),
};

/** The fields as a JSON object. A 64-bit integer that came as digits is written as the number that it is. */
function jsonOf(fields: Argument[], args: Record<string, unknown>): string {
  const members = fields.map(({ key, name, isInt64 }) =>
    `${JSON.stringify(key)}:${
      isInt64 && /^(0|-?[1-9]\d*)$/.test(scalar(args[name])) ? scalar(args[name]) : JSON.stringify(args[name])
    }`
  );
  return `{${members.join(",")}}`;
}

function hasDotSegment(path: string): boolean {
  return path.split(/[/\\]/).some((segment) => /^\.\.?(;|$)/.test(segment));
}

function refusal({ name }: Argument, message: string): Error {
  return invalidInput([{ path: name, message, code: "invalid_value" }]);
}

function encode(text: string): string {
  // `encodeURIComponent` throws on a lone surrogate.
  return encodeURIComponent(text.replace(/\p{Cs}/gu, "\ufffd"));
}

function scalar(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** The items of a list, or the keys and values of an object. */
function itemsOf(value: unknown): string[] {
  return (isObject(value) ? Object.entries(value).flat() : [value].flat()).map(scalar);
}

/** A value in a path or a header. */
function simple(value: unknown, { style, explode }: Argument): string {
  if (style === "json") return JSON.stringify(value);
  if (!explode || !isObject(value)) return value === null ? "" : itemsOf(value).join(",");
  return Object.entries(value).map(([key, field]) => `${key}=${scalar(field)}`).join(",");
}

/** A value in a query, as encoded pairs. A query has no way to say null. */
function queryPairs({ key, style = "", explode }: Argument, value: unknown): Pair[] {
  if (value === null) return [];
  if (style === "json") return [[encode(key), encode(JSON.stringify(value))]];
  if (style === "deepObject") return deepPairs(key, value, true);
  if (!explode) return [[encode(key), itemsOf(value).map(encode).join(DELIMITERS[style] ?? ",")]];
  const fields: [string, unknown][] = isObject(value) ? Object.entries(value) : [[key, value]];
  return fields.flatMap(([name, field]) =>
    [field].flat().map((item): Pair => [encode(name), encode(scalar(item))])
  );
}

/** `card[number]=1`, as forms write what is nested. A list of plain values at the top repeats its name. */
function deepPairs(key: string, value: unknown, isDeep = false): Pair[] {
  if (typeof value !== "object" || value === null) {
    return [[encode(key), value === null ? "" : encode(scalar(value))]];
  }
  const repeats = !isDeep && Array.isArray(value) && value.every((item) => typeof item !== "object");
  return Object.entries(value).flatMap(([name, field]) =>
    deepPairs(repeats ? key : `${key}[${name}]`, field, true)
  );
}

function joined(pairs: Pair[]): string {
  return pairs.map((pair) => pair.join("=")).join("&");
}
