// Writes arguments into a request.
import { fieldsOf } from "../../base/objects.ts";
import { invalidInput } from "../../contract/arguments.ts";
import type { Argument, Inputs } from "./arguments.ts";
import type { Body } from "./body.ts";
import { encode, joined, pairsOf, scalar, simple } from "./styles.ts";

/** A request, without its base URL or the author's headers. */
export interface ApiRequest {
  /** The path and the query. */
  target: string;
  headers: Headers;
  body: string | undefined;
}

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
    const text = simple(args[argument.name], argument.style!);
    // A server or a proxy may decode a slash before it resolves the dots.
    if (!text || hasDotSegment(text)) {
      throw refusal(argument, "expected a value that is not empty, and has no . or .. as a path segment");
    }
    return encode(text);
  });
  // A query has no way to say null.
  const pairs = given("query").filter(({ name }) => args[name] !== null)
    .map(({ key, name, style }) => pairsOf(key, args[name], style));
  const query = [ownQuery, joined(pairs)].filter(Boolean).join("&");

  const headers = new Headers();
  for (const argument of given("header").filter(({ name }) => args[name] !== null)) {
    const text = simple(args[argument.name], argument.style!);
    if (/[^\t -~]/.test(text)) {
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
  const bodyText = ({ format, styles }: Body): string => {
    if (format === "json") return whole ? JSON.stringify(value) : jsonOf(fields, args);
    if (format === "text") return String(value);
    return joined(
      Object.entries(fieldsOf(value)).map(([key, field]) => pairsOf(key, field, styles.get(key))),
    );
  };
  return {
    target: filled + (query && `?${query}`),
    headers,
    body: hasBody ? bodyText(body) : undefined,
  };
}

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
