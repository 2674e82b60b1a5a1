// Works out how an operation's body is sent, and which fields it has.
import { fieldsOf } from "../../base/objects.ts";
import { type ApiDocument, listOf, type Node, type Operation } from "./document.ts";
import { alternativesOf, fieldsByName, isOpen } from "./inheritance.ts";
import { JSON_STYLE, type Style, styleOf } from "./styles.ts";
import { COLLECTION_FORMAT, REQUIRES_BODY } from "./upgrade.ts";

/** The body of an operation's request. */
export interface Body {
  mediaType: string;
  format: "json" | "form" | "text";
  required: boolean;
  /** The styles that the document gives to the fields of a form. */
  styles: Map<string, Style>;
}

/** One `field` of a body, or the whole `body`. */
export interface BodyPart {
  key: string;
  place: "field" | "body";
  required: boolean;
  schema: unknown;
}

const FORMATS: [Body["format"], RegExp, fallback: string][] = [
  ["json", /[/+]json\s*(;|$)|^(\*|application)\/\*$/i, "application/json"],
  ["form", /^application\/x-www-form-urlencoded/i, ""],
  ["text", /^text\/|[/+](xml|yaml)\b/i, "text/plain"],
];

/** A JSON Patch, by RFC 6902. */
const JSON_PATCH = {
  type: "array",
  items: {
    type: "object",
    required: ["op", "path"],
    properties: {
      op: { type: "string", enum: ["add", "remove", "replace", "move", "copy", "test"] },
      path: { type: "string" },
      from: { type: "string" },
      value: {},
    },
  },
};

/** An operation's body and its parts, if it has one. Throws, with the reason, if it can't be sent. */
export function bodyOf(
  document: ApiDocument,
  { node, method }: Operation,
): { body: Body; parts: BodyPart[] } | undefined {
  const { content, required: given, description } = document.resolve(node.requestBody);
  const types = Object.keys(fieldsOf(content));
  if (!types.length) return undefined;
  if (method === "GET" || method === "HEAD") {
    if (given === true) throw new Error(`it needs a body, which a ${method} can't have`);
    return undefined;
  }
  const [format, pattern, fallback] = FORMATS.find(([, pattern]) => types.some((one) => pattern.test(one))) ??
    [];
  if (!format) {
    throw new Error(`its body is ${types.join(" or ")}, and only JSON, a form or text can be sent`);
  }

  const mediaOf = (type: string): Node => document.resolve(fieldsOf(content)[type]);
  const offered = types.filter((type) => pattern!.test(type));
  // Documents often give one schema to every kind of patch, though only a JSON Patch is a list.
  const agreeing = offered.find((type) =>
    !/-patch\+json/i.test(type) || isJsonPatch(type) === isList(document, mediaOf(type).schema)
  );
  const type = agreeing ?? offered[0];
  const media = mediaOf(type);
  const schema = format === "text"
    ? { type: "string" }
    : !agreeing && isJsonPatch(type)
    ? JSON_PATCH
    : fieldsOf(media.schema);

  const parts = document.inheritance.partsOf({
    allOf: [schema, document.inheritance.addedBySubtypes(schema)],
  });
  const fields = fieldsByName(parts);
  const required = given === true || [...fields.values()].some(([field]) => fieldsOf(field)[REQUIRES_BODY]);
  const styles = format === "form" ? stylesOf(fields, fieldsOf(media.encoding)) : new Map();
  const body = { format, required, styles, mediaType: type.includes("*") ? fallback! : type };

  const listsFields = parts.every(isPlainObject) && parts.some(({ properties }) => properties);
  if (!listsFields || !fields.size && parts.every((part) => part.additionalProperties !== false)) {
    // `properties: {}` allows any object, so the empty one is sent if none is given.
    const whole = { description, ...listsFields && { type: "object" }, ...schema };
    return {
      body,
      parts: [{ key: "body", place: "body", required: required && !listsFields, schema: whole }],
    };
  }
  const requiredKeys = new Set(required ? parts.flatMap((part) => listOf(part.required)) : []);
  const writable = [...fields].filter(([, schemas]) =>
    !schemas.some((one) => document.resolve(one).readOnly)
  );
  return {
    body,
    parts: writable.map(([key, schemas]) => ({
      key,
      place: "field",
      required: requiredKeys.has(key),
      schema: schemas[1] ? { allOf: schemas } : schemas[0],
    })),
  };
}

function isJsonPatch(type: string): boolean {
  return /json-patch\+json/i.test(type);
}

function isList(document: ApiDocument, schema: unknown): boolean {
  const { inheritance } = document;
  const alternatives = inheritance.partsOf(schema).flatMap(alternativesOf);
  return inheritance.partsOf({ allOf: [schema, ...alternatives] })
    .some(({ type, items }) => items || [type].flat().includes("array"));
}

/** Whether a part of a schema is neither a list, a map nor a union. */
function isPlainObject(part: Node): boolean {
  return [part.type ?? "object"].flat().includes("object") && !isOpen(part) &&
    // An alternative that only says which fields are required adds none.
    alternativesOf(part).every((one) => Object.keys(fieldsOf(one)).every((key) => key === "required"));
}

function stylesOf(fields: Map<string, unknown[]>, encodings: Node): Map<string, Style> {
  const styles = new Map<string, Style>();
  for (const [key, encoding] of Object.entries(encodings)) {
    const { style, explode, allowReserved, contentType } = fieldsOf(encoding);
    // Any of these three overrides `contentType`.
    if ((style ?? explode ?? allowReserved) !== undefined) {
      styles.set(key, styleOf(key, "query", fieldsOf(encoding)));
    } else if (/[/+]json\b/i.test(String(contentType))) styles.set(key, JSON_STYLE);
  }
  for (const [key, [schema]] of fields) {
    if (fieldsOf(schema)[COLLECTION_FORMAT]) styles.set(key, styleOf(key, "query", fieldsOf(schema)));
  }
  return styles;
}
