// Works out an operation's flat arguments, and where each one goes in the request.
import { fieldsOf } from "../../base/objects.ts";
import { KIT_ARGUMENTS } from "../../contract/kit.ts";
import { type Body, bodyOf } from "./body.ts";
import { type ApiDocument, listOf, type Operation } from "./document.ts";
import { argumentName, claim } from "./names.ts";
import { type CopiedSchema, copySchema } from "./schema-copy.ts";
import { JSON_STYLE, type Style, styleOf } from "./styles.ts";

/** One argument of a capability. */
export interface Argument {
  name: string;
  schema: unknown;
  required: boolean;
  /** `field` is one field of the body, and `body` is all of it. */
  place: "path" | "query" | "header" | "field" | "body";
  /** Its name in the request. */
  key: string;
  /** How a parameter is written. */
  style?: Style;
  /** The types that its schema names. */
  types?: unknown[];
  /** Whether it is a 64-bit integer, which a caller may send as text. */
  isInt64?: boolean;
}

/** The arguments and the body of an operation. */
export interface Inputs {
  arguments: Argument[];
  body: Body | undefined;
  /** The schema of its `Idempotency-Key` header, if it declares one. */
  keySchema: CopiedSchema | undefined;
}

/** What the author sends, so that no caller is asked for it. */
export interface Supplied {
  /** The names of the headers, in lower case. */
  headers: string[];
  /** Whether the author may send other headers too. */
  mayHaveHeaders: boolean;
  /** Whether `omit` has this name. */
  omits(name: string): boolean;
}

/** The headers that an argument must never set: those that say where a request goes, who sends it and what it is. */
const RESERVED_HEADERS =
  /^(host|forwarded|(x-)?(forwarded|original|rewrite|real|proxy|http-method|method)-.*|x-host|authorization|cookie|accept|accept-encoding|content-.*|transfer-encoding|connection|upgrade|expect|te|idempotency-key)$/;

/** A result holds an integer past 2^53 as text, so a caller must be able to send it back as text. */
const INT64_AS_TEXT = { type: "string", pattern: "^(0|-?[1-9]\\d{0,19})$" };

/** An operation's arguments. Throws, with the reason, where the operation can't be called with JSON arguments. */
export function inputsOf(document: ApiDocument, operation: Operation, supplied: Supplied): Inputs {
  const declared = parametersOf(document, operation);
  const { body, parts = [] } = bodyOf(document, operation) ?? {};
  const asked = [...declared, ...parts].flatMap((argument): Unnamed | [] => {
    const { place, key, required } = argument;
    if (place !== "path" && place !== "body" && supplied.omits(key)) return [];
    if (place !== "header") return argument;
    if (RESERVED_HEADERS.test(key.toLowerCase()) || supplied.headers.includes(key.toLowerCase())) return [];
    return { ...argument, required: required && !supplied.mayHaveHeaders };
  });
  const keyHeader = declared.find(({ place, key }) => place === "header" && /^idempotency-key$/i.test(key));

  const taken = new Set<string>();
  const isFree = (name: string): boolean =>
    !taken.has(name) && !KIT_ARGUMENTS.includes(name) && !name.startsWith("kit_");
  const named = asked.map((argument) => {
    const name = argumentName(argument.key);
    const place = argument.place === "field" ? "body" : argument.place;
    return {
      ...withHints(document, argument, name),
      name: claim(isFree(name) ? name : `${place}_${name}`, taken),
    };
  });
  return { arguments: named, body, keySchema: keyHeader && copySchema(document, keyHeader.schema) };
}

type Unnamed = Omit<Argument, "name">;

/** Lets a 64-bit integer be text, and keeps the original name of a renamed argument as its `title`. */
function withHints(document: ApiDocument, argument: Unnamed, name: string): Unnamed {
  const { type, format, description } = document.resolve(argument.schema);
  const types = [type ?? []].flat();
  const isInt64 = format === "int64" && types.includes("integer");
  const schema = isInt64
    ? { description, anyOf: [argument.schema, INT64_AS_TEXT] }
    : fieldsOf(argument.schema);
  return {
    ...argument,
    types,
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
    const style = styleOf(key, place, parameter);
    const [content] = Object.values(fieldsOf(parameter.content));
    const { description } = parameter;
    return {
      key,
      place: place as Argument["place"],
      required: place === "path" || parameter.required === true,
      schema: {
        ...fieldsOf(parameter.schema ?? document.resolve(content).schema),
        ...!!description && { description },
      },
      style: content ? JSON_STYLE : style,
    };
  });
}
