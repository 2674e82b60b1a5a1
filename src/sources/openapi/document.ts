import { upgrade } from "@scalar/openapi-upgrader";
import { fieldsOf, isObject, valueAt } from "../../base/objects.ts";
import { quote } from "../../base/text.ts";
import { createNamer } from "./names.ts";
import type { OpenApiOperation } from "./options.ts";

/** An object of the document, which may hold anything. */
export type Node = Record<string, unknown>;

/** An operation, with its part of the document. */
export interface Operation extends OpenApiOperation {
  /** Whether the operation is read-only. */
  reads: boolean;
  node: Node;
  /** The parameters of its path, which the operation's own parameters may override. */
  sharedParameters: unknown[];
}

const METHODS = ["get", "head", "post", "put", "patch", "delete"];

/** An OpenAPI document, in the form of version 3.1. */
export class ApiDocument {
  readonly #root: Node;

  /** Throws if it is not an OpenAPI document. The given object is not changed. */
  constructor(given: unknown) {
    const { openapi, swagger } = fieldsOf(given);
    if (!isObject(given) || !/^[23]\./.test(String(openapi ?? swagger))) {
      throw new TypeError(
        'Cannot read the OpenAPI document: pass the parsed object, with a field such as openapi: "3.1.0"',
      );
    }
    this.#root = upgrade(JSON.parse(JSON.stringify(given)), "3.1") as Node;
  }

  /** What a `$ref` names. Throws if that is not in the document: no other file is ever read. */
  target(ref: string): unknown {
    const steps = ref.startsWith("#/") ? decodeURIComponent(ref.slice(2)).split("/") : undefined;
    const found = steps &&
      valueAt(this.#root, steps.map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~")));
    if (found === undefined) throw new Error(`its $ref ${quote(ref)} names nothing in the document itself`);
    return found;
  }

  /** An object, or the one that it refers to, with the fields that stand beside the `$ref`. */
  resolve(given: unknown, seen: string[] = []): Node {
    const { $ref, ...own } = fieldsOf(given);
    if (typeof $ref !== "string") return own;
    if (seen.includes($ref)) throw new Error(`its $ref ${quote($ref)} leads only back to itself`);
    return { ...this.resolve(this.target($ref), [...seen, $ref]), ...own };
  }

  /** Every operation, with a name that no other has. `onError` is called for a path that can't be read. */
  operations(onError: (path: string, error: unknown) => void): Operation[] {
    const nameOf = createNamer();
    return Object.entries(fieldsOf(this.#root.paths)).flatMap(([path, given]) => {
      let item: Node;
      try {
        item = path.startsWith("x-") ? {} : this.resolve(given);
      } catch (error) {
        onError(path, error);
        return [];
      }
      return Object.keys(item).filter((key) => METHODS.includes(key)).map((method): Operation => {
        const node = fieldsOf(item[method]);
        const operationId = textOf(node.operationId);
        return {
          name: nameOf(operationId, method, path),
          operationId,
          method: method.toUpperCase(),
          path,
          tags: listOf(node.tags).map(String),
          reads: method === "get" || method === "head",
          node,
          sharedParameters: listOf(item.parameters),
        };
      });
    });
  }

  /** The headers that carry an API key, in lower case. No model should be asked for one. */
  keyHeaders(): string[] {
    return Object.values(fieldsOf(valueAt(this.#root, ["components", "securitySchemes"]))).map(fieldsOf)
      .filter((scheme) => scheme.type === "apiKey" && scheme.in === "header")
      .map(({ name }) => String(name).toLowerCase());
  }
}

/** A field that should be a list. */
export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** A field that should be text, unless it is blank. */
export function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value.trim() || undefined;
}
