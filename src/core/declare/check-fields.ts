import { misspells } from "../../schema/spelling.ts";
import { mistake } from "./mistakes.ts";

/** The fields that a resource may have. */
// deno-fmt-ignore
export const RESOURCE_FIELDS: readonly string[] = [
  "name", "description", "states", "lifecycle", "view", "load", "idScope", "policy", "describe", "ui", "fields",
  "heading", "columns", "get", "transitions", "queries", "create", "list", "history", "working", "live",
  "renamed",
];

const TYPES: Record<string, string[] | undefined> = {
  title: ["string"],
  load: ["function"],
  execute: ["function"],
  policy: ["function"],
  when: ["function"],
  confirm: ["string", "function"],
  scopes: ["list"],
  repair: ["boolean"],
  positional: ["list"],
  guard: ["function"],
  locks: ["function"],
  internal: ["boolean"],
  transaction: ["boolean"],
  bulk: ["boolean", "object"],
  prefill: ["boolean"],
  heading: ["string"],
  columns: ["list"],
  removes: ["boolean"],
  perCaller: ["boolean"],
  fields: ["object"],
  summary: ["function"],
  retry: ["object"],
  history: ["boolean", "object"],
  callers: ["boolean"],
  working: ["object"],
  live: ["boolean"],
  renamed: ["object"],
  on: ["list"],
  handle: ["function"],
};
const REQUIRED = ["title", "load", "execute", "handle"];

/** Throws on a field that is missing, mistyped or out of place. A misspelt `guard` would otherwise be ignored. */
export function checkFields(name: string, known: readonly string[], declaration: object): void {
  const values = declaration as Record<string, unknown>;
  const stray = Object.keys(values).find((field) => !known.includes(field) && values[field] !== undefined);
  if (stray) {
    const meant = known.find((field) => misspells(stray, field));
    const fix = meant ? `did you mean \`${meant}\`?` : `it takes ${known.join(", ")}`;
    throw mistake(name, `\`${stray}\` is not one of its fields; ${fix}`);
  }
  for (const field of known) {
    const [types, value] = [TYPES[field], values[field]];
    if (!types || types.includes(Array.isArray(value) ? "list" : typeof value)) continue;
    if (REQUIRED.includes(field)) throw mistake(name, `it needs \`${field}\`, a ${types}`);
    if (value) throw mistake(name, `\`${field}\` must be a ${types.join(" or a ")}`);
  }
}
