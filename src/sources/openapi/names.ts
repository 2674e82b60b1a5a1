import { digest } from "../../base/digest.ts";

const MAX_LENGTH = 64;

/** `listPets`, `pets/list-all` and `getHTTPStatus` as `list_pets`, `pets_list_all` and `get_http_status`. */
export function snakeCase(text: string): string {
  const spaced = text.normalize("NFKD").replace(/\p{M}/gu, "")
    .replace(/([a-z\d])([A-Z])/g, "$1 $2").replace(/([A-Z])([A-Z][a-z]{2})/g, "$1 $2");
  return spaced.toLowerCase().match(/[a-z\d]+/g)?.join("_") ?? "";
}

/** Returns a function that names each operation of one document. */
export function createNamer(): (operationId: string | undefined, method: string, path: string) => string {
  const taken = new Set<string>();
  return (operationId = "", method, path) => {
    const words = snakeCase(operationId) || snakeCase(`${method} ${path.replaceAll("{", " by ")}`);
    const name = /^\d/.test(words) ? `${method}_${words}` : words;
    if (name.length <= MAX_LENGTH) return claim(name, taken);
    // Long names often differ only at their ends.
    return claim(
      `${name.slice(0, MAX_LENGTH - 7).replace(/_$/, "")}_${digest("name", name).slice(0, 6)}`,
      taken,
    );
  };
}

/** A name that is not in `taken`, and is then added to it. The second `list` is `list_2`. */
export function claim(wanted: string, taken: Set<string>): string {
  let name = wanted.slice(0, MAX_LENGTH);
  for (let copy = 2; taken.has(name); copy++) {
    name = `${wanted.slice(0, MAX_LENGTH - 5).replace(/_$/, "")}_${copy}`;
  }
  taken.add(name);
  return name;
}

/** A parameter's or a field's name, in the characters that every model's API accepts: `page[size]` is `page_size`. */
export function argumentName(name: string): string {
  return name.match(/[\w.-]+/g)?.join("_").replace(/^__proto__$/, "proto") ?? "value";
}
