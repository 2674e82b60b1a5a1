import { fieldsOf } from "../../base/objects.ts";
import type { JsonSchema } from "../../schema/json-schema.ts";
import { isAlias, safeSchema } from "./safe-schema.ts";

// JSR would install a package that is named in an `import` for every user. It can't follow a variable.
const LIBRARY = "json-schema-to-typescript";
const { compile }: { compile(schema: JsonSchema, name: string, options: object): Promise<string> } =
  await import(LIBRARY);

const OPTIONS = {
  bannerComment: "",
  // A safe schema has no `$ref`. This is a second guard.
  $refOptions: { resolve: { external: false, file: false, http: false } },
};

/** The named types of one file. */
export class Declarations {
  /** The source of each. */
  readonly sources: string[] = [];
  readonly #names = new Set<string>();
  readonly #printed = new Map<string, string>();

  /**
   * Declares a schema's type, and those of its `$defs`, and returns its name. The name is made from `words`, and a
   * repeated call returns the same name. Throws, and declares nothing, if the schema can't be printed.
   */
  async add(words: string, schema: unknown, $defs: unknown): Promise<string> {
    const key = JSON.stringify([words, schema, $defs]);
    const known = this.#printed.get(key);
    if (known) return known;

    const name = this.#newName(words);
    const defs = Object.entries(fieldsOf($defs))
      .map(([def, schema]) => ({ ref: `#/$defs/${def}`, name: this.#newName(`${name} ${def}`), schema }));
    if (defs.some((def) => isAlias(def.schema))) throw new TypeError("one of its $defs is only a $ref");
    const references = new Map(defs.map((def) => [def.ref, def.name]));
    const sources = [];
    for (const type of [{ name, schema }, ...defs]) {
      sources.push(await compile(safeSchema(type.schema, references), type.name, OPTIONS));
    }
    this.sources.push(...sources);
    this.#printed.set(key, name);
    return name;
  }

  /** An unused name in PascalCase. The library would change one that had a lower-case letter after a digit. */
  #newName(words: string): string {
    const base = (words.match(/[A-Za-z]+\d*/g) ?? []).map((word) => word[0].toUpperCase() + word.slice(1))
      .join("");
    let name = base;
    for (let count = 2; this.#names.has(name); count++) name = base + count;
    this.#names.add(name);
    return name;
  }
}
