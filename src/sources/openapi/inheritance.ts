// Reads how a document's schemas are joined by `allOf`, and which are subtypes under a `discriminator`.
import { fieldsOf, isObject } from "../../base/objects.ts";

type Node = Record<string, unknown>;

/** The parts and the subtypes of the schemas in one document. */
export class Inheritance {
  readonly #named: Node;
  readonly #target: (ref: string) => unknown;
  /** For each schema, the named schemas that have it as a direct part. */
  #heirs: Map<unknown, Node[]> | undefined;
  readonly #families = new Map<Node, Set<Node>>();
  readonly #added = new Map<Node, Node | undefined>();
  readonly #unions = new Map<Node, { members: Set<Node>; base: Node }>();

  /** `named` holds the document's named schemas, and `target` returns what a `$ref` names. */
  constructor(named: Node, target: (ref: string) => unknown) {
    this.#named = named;
    this.#target = target;
  }

  /** A schema, and all that `$ref` and `allOf` join to it. Each is listed once, before its own parts. */
  partsOf(schema: unknown): Node[] {
    const parts = new Set<Node>();
    for (const pending = [schema]; pending.length;) {
      const node = pending.pop();
      if (!isObject(node) || parts.has(node)) continue;
      parts.add(node);
      if (Array.isArray(node.allOf)) pending.push(...node.allOf.toReversed());
      if (typeof node.$ref === "string") pending.push(this.#target(node.$ref));
    }
    return [...parts];
  }

  /** One `part` of a node's `allOf`. A parent that lists the node among its alternatives is returned without them. */
  asPartOf(node: Node, part: unknown): unknown {
    const { $ref } = fieldsOf(part);
    const parent = fieldsOf(typeof $ref === "string" && this.#target($ref));
    if (!alternativesOf(parent).length) return part;
    if (!this.#unions.has(parent)) {
      const { oneOf: _, anyOf: __, ...base } = parent;
      this.#unions.set(parent, { members: new Set(this.partsOf({ allOf: alternativesOf(parent) })), base });
    }
    const { members, base } = this.#unions.get(parent)!;
    return members.has(node) ? base : part;
  }

  /** A schema of the fields that a schema's subtypes add, all optional. The API checks which of them go together. */
  addedBySubtypes(schema: unknown): Node | undefined {
    const parts = this.partsOf(schema);
    const parent = parts.find((part) => isObject(part.discriminator) && !alternativesOf(part).length);
    if (!parent) return undefined;
    const family = this.#familyOf(parent);
    const nearest = parts.find((part) => part === parent || family.has(part))!;
    if (!this.#added.has(nearest)) {
      const subtypes = nearest === parent ? family : this.#withHeirs([nearest]);
      this.#added.set(nearest, this.#fieldsAdded(nearest, [...subtypes], fieldsOf(parent.discriminator)));
    }
    return this.#added.get(nearest);
  }

  #fieldsAdded(base: Node, subtypes: Node[], { propertyName }: Node): Node | undefined {
    const own = new Set(this.partsOf(base));
    const parts = this.partsOf({ allOf: subtypes }).filter((part) => !own.has(part));
    const inherited = fieldsByName([...own]);
    const fields = [...fieldsByName(parts)].filter(([name]) => name !== propertyName || !inherited.has(name))
      .map(([name, schemas]) => {
        // One subtype may narrow a field that the others take as it is.
        const anyOf = inherited.has(name) ? [{ allOf: inherited.get(name) }, ...schemas] : schemas;
        return [name, anyOf.length > 1 ? { anyOf } : anyOf[0]];
      });
    const additionalProperties = parts.some(isOpen);
    if (!fields.length && !additionalProperties) return undefined;
    return { properties: Object.fromEntries(fields), additionalProperties };
  }

  /** A parent, the schemas in its `mapping`, and those that inherit from any of these. */
  #familyOf(parent: Node): Set<Node> {
    if (!this.#families.has(parent)) {
      const mapped = Object.values(fieldsOf(fieldsOf(parent.discriminator).mapping)).map(String)
        .map((name) => Object.hasOwn(this.#named, name) ? this.#named[name] : this.#find(name));
      this.#families.set(parent, this.#withHeirs([parent, ...mapped.filter(isObject)]));
    }
    return this.#families.get(parent)!;
  }

  #withHeirs(schemas: Node[]): Set<Node> {
    if (!this.#heirs) {
      this.#heirs = new Map();
      for (const schema of Object.values(this.#named).filter(isObject)) {
        for (const { $ref } of [schema.allOf].flat().map(fieldsOf)) {
          if (typeof $ref === "string") append(this.#heirs, this.#find($ref), schema);
        }
      }
    }
    const all = new Set(schemas);
    for (const schema of all) for (const heir of this.#heirs.get(schema) ?? []) all.add(heir);
    return all;
  }

  /** A broken `$ref` in a schema that the operation may never use does not stop the operation. */
  #find(ref: string): unknown {
    try {
      return this.#target(ref);
    } catch {
      return undefined;
    }
  }
}

/** The schemas that these parts give to each field. */
export function fieldsByName(parts: Node[]): Map<string, unknown[]> {
  const fields = new Map<string, unknown[]>();
  for (const { properties } of parts) {
    for (const [name, schema] of Object.entries(fieldsOf(properties))) append(fields, name, schema);
  }
  return fields;
}

/** The alternatives of a union. Any other schema has none. */
export function alternativesOf({ oneOf, anyOf }: Node): unknown[] {
  return [oneOf, anyOf].find(Array.isArray) ?? [];
}

/** Whether a schema says that its object may have keys that are not among its `properties`. */
export function isOpen(node: Node): boolean {
  return !!(node.additionalProperties || node.patternProperties || node.unevaluatedProperties ||
    node["x-kubernetes-preserve-unknown-fields"]);
}

function append<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  if (!lists.get(key)?.push(value)) lists.set(key, [value]);
}
