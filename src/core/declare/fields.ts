import { misspells } from "../../schema/spelling.ts";
import { mistake } from "./mistakes.ts";
import type { Operation } from "./operation.ts";

const COMMON = "title description tags annotations examples scopes meta route parseInputWithAction";
const WORK = `${COMMON} input repair execute confirm idempotencyKey`;

const FIELDS: Record<Operation["kind"] | "resource", string> = {
  resource:
    "name description states lifecycle view load idScope policy describe ui fields get transitions queries create list",
  get: COMMON,
  list: WORK,
  create: `${WORK} intent when`,
  query: `${WORK} intent when`,
  transition: `${WORK} intent when from to removes`,
  stateless: `${WORK} name view ui readOnly group fields`,
};

const TYPES: Record<string, string[] | undefined> = {
  title: ["string"],
  load: ["function"],
  execute: ["function"],
  policy: ["function"],
  when: ["function"],
  confirm: ["string", "function"],
  scopes: ["list"],
  repair: ["boolean"],
  removes: ["boolean"],
  fields: ["object"],
};
const REQUIRED = ["title", "load", "execute"];

/** Throws on a field that is missing, mistyped or out of place. A guard that is ignored would guard nothing. */
export function checkFields(name: string, kind: keyof typeof FIELDS, declaration: object): void {
  const known = FIELDS[kind].split(" ");
  const values = declaration as Record<string, unknown>;
  const stray = Object.keys(values).find((field) => !known.includes(field) && values[field] !== undefined);
  if (stray) {
    const meant = known.find((field) => misspells(stray, field));
    const mend = meant ? `did you mean \`${meant}\`?` : `it takes ${known.join(", ")}`;
    throw mistake(name, `\`${stray}\` is not one of its fields; ${mend}`);
  }
  for (const field of known) {
    const [types, value] = [TYPES[field], values[field]];
    if (!types || types.includes(Array.isArray(value) ? "list" : typeof value)) continue;
    if (REQUIRED.includes(field)) throw mistake(name, `it needs \`${field}\`, a ${types}`);
    if (value) throw mistake(name, `\`${field}\` must be a ${types.join(" or a ")}`);
  }
}
