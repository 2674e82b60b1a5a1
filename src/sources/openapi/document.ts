import { fieldsOf, valueAt } from "../../base/objects.ts";
import { quote } from "../../base/text.ts";
import { Inheritance } from "./inheritance.ts";
import { createNamer } from "./names.ts";
import type { OpenApiOperation } from "./options.ts";
import { upgraded } from "./upgrade.ts";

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
const RARE_METHODS = ["options", "query", "trace"];
const READS = ["GET", "HEAD", "OPTIONS", "QUERY"];

/** An OpenAPI document, in the form of version 3.1. */
export class ApiDocument {
  readonly #root: Node;
  readonly #targets = new Map<string, unknown>();
  /** How its schemas are joined. */
  readonly inheritance: Inheritance;

  /** Throws if it is not an OpenAPI document. The given object is not changed. */
  constructor(given: unknown) {
    this.#root = upgraded(given);
    const named = fieldsOf(valueAt(this.#root, ["components", "schemas"]));
    this.inheritance = new Inheritance(named, (ref) => this.target(ref));
  }

  /** What a `$ref` names. Throws if that is not in the document: no other file is ever read. */
  target(ref: string): unknown {
    if (this.#targets.has(ref)) return this.#targets.get(ref);
    const steps = ref.startsWith("#/") ? decodeURIComponent(ref.slice(2)).split("/") : undefined;
    const found = steps &&
      valueAt(this.#root, steps.map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~")));
    if (found === undefined) throw new Error(`its $ref ${quote(ref)} names nothing in the document itself`);
    this.#targets.set(ref, found);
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
    const items = Object.entries(fieldsOf(this.#root.paths)).flatMap(([path, given]) => {
      try {
        return path.startsWith("x-") ? [] : { path, item: this.resolve(given) };
      } catch (error) {
        onError(path, error);
        return [];
      }
    });
    const under = (item: Node, methods: string[]): [string, unknown][] =>
      Object.keys(item).filter((key) => methods.includes(key)).map((key) => [key.toUpperCase(), item[key]]);
    const usual = (item: Node): [string, unknown][] => under(item, METHODS);
    const rare = (item: Node): [string, unknown][] =>
      under(item, RARE_METHODS).concat(Object.entries(fieldsOf(item.additionalOperations)));

    // The rare methods come last, so that an OPTIONS with a copied `operationId` does not take a GET's name.
    return [usual, rare].flatMap((methodsOf) =>
      items.flatMap(({ path, item }) =>
        methodsOf(item).map(([method, given]): Operation => {
          const node = fieldsOf(given);
          const operationId = textOf(node.operationId);
          return {
            name: nameOf(operationId, method.toLowerCase(), path),
            operationId,
            method,
            path,
            tags: listOf(node.tags).map(String),
            reads: READS.includes(method),
            node,
            sharedParameters: listOf(item.parameters),
          };
        })
      )
    );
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
