import { ANNOTATIONS } from "./expand.ts";
import { fileForm } from "./file-form.ts";
import type { JsonSchema } from "./json-schema.ts";
import { dropRequired, markTransformed } from "./marks.ts";
import { nativeForm } from "./native.ts";
import type { Side } from "./standard-schema.ts";

/** What is read of a zod schema or check. zod documents `_zod.def` for the authors of libraries. */
interface ZodNode {
  _zod: { def: Definition };
}

interface Definition {
  type: string;
  coerce?: boolean;
  check?: string;
  mode?: string;
  maximum?: number;
  size?: number;
  mime?: string[];
  pattern?: RegExp;
  in?: ZodNode;
  out?: ZodNode;
  checks?: ZodNode[];
  shape?: Record<string, ZodNode>;
}

/** The options for zod's own converter, which add the keywords that `Variant` explains. */
export function zodOptions(side: Side, onAuthorCode: () => void): Record<string, unknown> {
  return {
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }: { zodSchema: ZodNode; jsonSchema: JsonSchema }): void {
      const { def } = zodSchema._zod;
      const checks = def.checks?.map((check) => check._zod.def) ?? [];
      Object.assign(jsonSchema, nativeForm(def.type));
      if (def.type === "file") rewriteFile(checks, jsonSchema);
      const refined = checks.some(({ check }) => check === "custom");
      if (refined || ["pipe", "transform", "custom"].includes(def.type)) onAuthorCode();
      if (def.type === "record" && def.mode === "loose") jsonSchema.patternProperties ??= {};
      if (side === "input") markInput(def, checks, jsonSchema);
      else if (def.type === "optional") jsonSchema.omissible = true;
    },
  };
}

/** zod describes a file as a binary string. */
function rewriteFile(checks: Definition[], json: JsonSchema): void {
  const sizes = checks.flatMap(({ maximum, size }) => maximum ?? size ?? []);
  const types = checks.findLast(({ mime }) => mime)?.mime;
  for (const keyword of Object.keys(json)) if (!ANNOTATIONS.includes(keyword)) delete json[keyword];
  Object.assign(json, fileForm({ maxBytes: sizes.length ? Math.min(...sizes) : undefined, types }));
}

function markInput(def: Definition, checks: Definition[], json: JsonSchema): void {
  const piped = def.in?._zod.def.type === "transform" ? undefined : def.out?._zod.def;
  const coercion = [def, piped].find((one) => one?.coerce);
  if (coercion && (coercion === def || json.type === "string")) json.coerces = coercion.type;
  if (def.type === "catch" || def.in?._zod.def.type === "transform") json.lenient = true;
  if (def.shape) dropRequired(json, (key) => def.shape![key]?._zod.def.type === "catch");
  // zod folds an intersection into one object, and forgets that a side is loose, unless it has such a keyword.
  if (def.type === "intersection") json.required ??= [];
  if (def.type === "nullable" && json.anyOf) json.anyOf.at(-1)!.triedFirst = true;
  if ([def, ...checks].some(({ pattern }) => /[imsv]/.test(pattern?.flags ?? ""))) {
    json.patternHasFlags = true;
  }
  const rewrite = checks.findIndex(({ check }) => check === "overwrite");
  if (def.type === "pipe" || rewrite >= 0) markTransformed(json);
  if (rewrite >= 0 && checks.slice(rewrite).some(({ check }) => check !== "overwrite")) json.rewritten = true;
}
