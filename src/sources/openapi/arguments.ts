// Works out an operation's flat arguments, and where each one goes in the request.
import { fieldsOf } from "../../base/objects.ts";
import { quote } from "../../base/text.ts";
import { KIT_ARGUMENTS } from "../../contract/kit.ts";
import { type ApiDocument, listOf, type Node, type Operation } from "./document.ts";
import { argumentName, claim } from "./names.ts";

/** One argument of a capability. */
export interface Argument {
  name: string;
  schema: unknown;
  required: boolean;
  /** `field` is one field of the body, and `body` is all of it. */
  place: "path" | "query" | "header" | "field" | "body";
  /** Its name in the request. */
  key: string;
  /** How a list or an object is written, by OpenAPI's names. `json` is a parameter that has a `content`. */
  style?: string;
  explode?: boolean;
  /** Whether it is a 64-bit integer, which a caller may send as text. */
  isInt64?: boolean;
}

/** The body of an operation's request. */
export interface Body {
  mediaType: string;
  format: "json" | "form" | "text";
  required: boolean;
}

/** The arguments and the body of an operation. */
export interface Inputs {
  arguments: Argument[];
  body: Body | undefined;
}

/** The headers that an argument must never set: those that say where a request goes, who sends it and what it is. */
const RESERVED_HEADERS =
  /^(host|forwarded|(x-)?(forwarded|original|rewrite|real|proxy|http-method|method)-.*|x-host|authorization|cookie|accept|accept-encoding|content-.*|transfer-encoding|connection|upgrade|expect|te|idempotency-key)$/;

/** A result holds an integer past 2^53 as text, so a caller must be able to send it back as text. */
const INT64_AS_TEXT = { type: "string", pattern: "^(0|-?[1-9]\\d{0,19})$" };

const STYLES: Record<string, string[]> = {
  path: ["simple"],
  header: ["simple"],
  query: ["form", "spaceDelimited", "pipeDelimited", "deepObject"],
};

/**
 * An operation's arguments. `ownHeaders` are those that the author sends, and `mayHaveHeaders` says that the
 * author may send more. Throws, with the reason, where the operation can't be called with JSON arguments.
 */
export function inputsOf(
  document: ApiDocument,
  operation: Operation,
  ownHeaders: string[],
  mayHaveHeaders: boolean,
): Inputs {
  const parameters = parametersOf(document, operation).flatMap((parameter) => {
    const isHeader = parameter.place === "header";
    const key = parameter.key.toLowerCase();
    if (isHeader && (RESERVED_HEADERS.test(key) || ownHeaders.includes(key))) return [];
    return { ...parameter, required: parameter.required && !(isHeader && mayHaveHeaders) };
  });
  const { body, fields = [] } = bodyOf(document, operation) ?? {};

  const taken = new Set<string>();
  const isFree = (name: string): boolean =>
    !taken.has(name) && !KIT_ARGUMENTS.includes(name) && !name.startsWith("kit_");
  const named = [...parameters, ...fields].map((argument) => {
    const name = argumentName(argument.key);
    const place = argument.place === "field" ? "body" : argument.place;
    return {
      ...withHints(document, argument, name),
      name: claim(isFree(name) ? name : `${place}_${name}`, taken),
    };
  });
  return { arguments: named, body };
}

type Unnamed = Omit<Argument, "name">;

/** Lets a 64-bit integer be text, and keeps the original name of a renamed argument as its `title`. */
function withHints(document: ApiDocument, argument: Unnamed, name: string): Unnamed {
  const { type, format, description } = document.resolve(argument.schema);
  const isInt64 = format === "int64" && [type].flat().includes("integer");
  const schema = isInt64
    ? { description, anyOf: [argument.schema, INT64_AS_TEXT] }
    : fieldsOf(argument.schema);
  return {
    ...argument,
    isInt64,
    schema: name === argument.key ? schema : { title: argument.key, ...schema },
  };
}

function parametersOf(document: ApiDocument, { node, sharedParameters, path }: Operation): Unnamed[] {
  const inPath = [...path.matchAll(/\{([^}]*)\}/g)].map(([, name]) => name);
  // Documents often forget to declare a path's parameter.
  const assumed = inPath.map((name) => ({ name, in: "path", schema: { type: "string" } }));
  const all = [...assumed, ...sharedParameters, ...listOf(node.parameters)].map((one) =>
    document.resolve(one)
  );
  const latest = new Map(all.map((parameter) => [`${parameter.in} ${parameter.name}`, parameter]));

  return [...latest.values()].flatMap((parameter): Unnamed | [] => {
    const [key, place] = [String(parameter.name), String(parameter.in)];
    // Only the `headers` option may send a cookie.
    if (place === "cookie" || place === "path" && !inPath.includes(key)) return [];
    const styles = Object.hasOwn(STYLES, place) ? STYLES[place] : [];
    const style = String(parameter.style ?? styles[0]);
    if (!styles.includes(style)) {
      throw new Error(
        `its parameter ${quote(key)} is in the ${place} with the style ${style}, which is not supported`,
      );
    }
    const [content] = Object.values(fieldsOf(parameter.content));
    const { description } = parameter;
    return {
      key,
      place: place as Argument["place"],
      required: place === "path" || parameter.required === true,
      schema: {
        ...fieldsOf(parameter.schema ?? fieldsOf(content).schema),
        ...!!description && { description },
      },
      style: content ? "json" : style,
      explode: Boolean(parameter.explode ?? style === "form"),
    };
  });
}

const FORMATS: [Body["format"], RegExp, fallback: string][] = [
  ["json", /[/+]json\b|^(\*|application)\/\*$/i, "application/json"],
  ["form", /^application\/x-www-form-urlencoded/i, ""],
  ["text", /^text\/|[/+](xml|yaml)\b/i, "text/plain"],
];

function bodyOf(
  document: ApiDocument,
  { node, method }: Operation,
): { body: Body; fields: Unnamed[] } | undefined {
  const { content, required: given, description } = document.resolve(node.requestBody);
  const types = Object.keys(fieldsOf(content));
  if (!types.length) return undefined;
  const required = given === true;
  if (method === "GET" || method === "HEAD") {
    if (required) throw new Error(`it needs a body, which a ${method} can't have`);
    return undefined;
  }

  for (const [format, pattern, fallback] of FORMATS) {
    const type = types.find((one) => pattern.test(one));
    if (!type) continue;
    const body = { format, required, mediaType: type.includes("*") ? fallback : type };
    const schema = format === "text"
      ? { type: "string" }
      : fieldsOf(fieldsOf(fieldsOf(content)[type]).schema);
    const fields = fieldsIn(document, schema)?.map((field) => ({
      ...field,
      required: required && field.required,
    }));
    return {
      body,
      fields: fields ?? [{ key: "body", place: "body", required, schema: { description, ...schema } }],
    };
  }
  throw new Error(`its body is ${types.join(" or ")}, and only JSON, a form or text can be sent`);
}

/** The fields of a body that is a plain object. Undefined for any other, such as a list, a map or a union. */
function fieldsIn(document: ApiDocument, schema: unknown): Unnamed[] | undefined {
  const parts = partsOf(document, schema, []);
  const isPlain = parts.every((part) =>
    [part.type ?? "object"].flat().includes("object") && !part.additionalProperties &&
    !part.patternProperties &&
    // An alternative that only says which fields are required adds none.
    listOf(part.oneOf ?? part.anyOf).every((one) =>
      Object.keys(fieldsOf(one)).every((key) => key === "required")
    )
  );
  if (!isPlain || !parts.some(({ properties }) => properties)) return undefined;
  const declared = parts.flatMap(({ properties }) => Object.entries(fieldsOf(properties)));
  const required = parts.flatMap((part) => listOf(part.required));

  return [...new Set(declared.map(([key]) => key))].flatMap((key): Unnamed | [] => {
    const schemas = declared.filter(([name]) => name === key).map(([, field]) => field);
    if (schemas.some((field) => document.resolve(field).readOnly)) return [];
    return {
      key,
      place: "field",
      required: required.includes(key),
      schema: schemas[1] ? { allOf: schemas } : schemas[0],
    };
  });
}

/** A schema, and all that its `allOf` joins to it. */
function partsOf(document: ApiDocument, schema: unknown, within: unknown[]): Node[] {
  if (within.includes(schema)) return [];
  const node = document.resolve(schema);
  return [node, ...listOf(node.allOf).flatMap((part) => partsOf(document, part, [...within, schema]))];
}
