// Finds the files in a call's arguments, by the input schema that a capability advertises.
import { toBase64 } from "../base/base64.ts";
import { type JsonFile, parseJson } from "../base/json.ts";
import { fieldsOf, isObject } from "../base/objects.ts";
import { isFileSchema } from "../schema/file-form.ts";
import type { JsonSchema } from "../schema/json-schema.ts";
import { roundedNumberIn } from "../schema/repair.ts";
import { MAX_DEPTH, TOO_DEEP } from "../schema/walk.ts";
import { invalidInput } from "./arguments.ts";
import { confirmationOf } from "./error.ts";
import { alternativesOf } from "./text-arguments.ts";
import type { Action, ErrorBody } from "./wire.ts";

type Args = Action["args"];

/** Whether a schema has a file, at any depth. */
export function takesFiles(schema: JsonSchema | undefined): boolean {
  return alternativesOf(schema).some((one) =>
    isFileSchema(one) ||
    [one.items, one.additionalProperties, ...Object.values(one.properties ?? {})].filter(isObject).some(
      takesFiles,
    )
  );
}

/** Whether every value that a field takes is a file, or a list of files. */
export function takesOnlyFiles(schema: JsonSchema | undefined): boolean {
  const alternatives = alternativesOf(schema);
  return alternatives.length > 0 &&
    alternatives.every((one) => isFileSchema(one) || isObject(one.items) && takesOnlyFiles(one.items));
}

/** Replaces whatever stands for a file. If `change` returns undefined, the field goes, and so does a list of files. */
export function mapFiles(
  value: unknown,
  schema: JsonSchema | undefined,
  change: (file: unknown) => unknown,
  depth = 0,
): unknown {
  if (value instanceof Blob) return change(value);
  if (value == null) return value;
  // Arguments that were made in this process may have a cycle.
  if (depth > MAX_DEPTH) throw invalidInput([{ path: "", message: TOO_DEEP.message }]);
  const isJsonText = typeof value === "string" && /^\s*[[{]/.test(value) && takesFiles(schema);
  const given = isJsonText && !roundedNumberIn(value) && parseJson(value) || value;
  const alternatives = alternativesOf(schema);
  const items = alternatives.map((one) => one.items).find(isObject);
  if (Array.isArray(given)) {
    const changed = given.map((item) => mapFiles(item, items, change, depth + 1));
    return changed.some((item, index) => item === undefined && given[index] !== undefined)
      ? undefined
      : changed;
  }

  const { name, base64, text } = fieldsOf(given);
  if (takesOnlyFiles(schema) || alternatives.some(isFileSchema) && name && (base64 ?? text) != null) {
    return change(given);
  }
  if (!isObject(given) || "toJSON" in given) return value;
  // A list's lone item may have been sent without its brackets.
  const objects = [...alternatives, ...alternativesOf(items)];
  return Object.fromEntries(
    Object.entries(given).flatMap(([key, field]) => {
      const child = objects.map((one) => fieldsOf(one.properties)[key] ?? one.additionalProperties).find(
        isObject,
      );
      const changed = mapFiles(field, child, change, depth + 1);
      return changed === undefined ? [] : [[key, changed]];
    }),
  );
}

/** Like `mapFiles`, for a change that takes time. */
export async function mapFilesLater(
  args: unknown,
  schema: JsonSchema | undefined,
  change: (file: unknown) => Promise<unknown>,
): Promise<unknown> {
  const [files, changed]: unknown[][] = [[], []];
  mapFiles(args, schema, (file) => files.push(file));
  for (const file of files) changed.push(await change(file));
  return mapFiles(args, schema, () => changed.shift());
}

/** Arguments without their files, and the names of the arguments that had any. */
export function withoutFiles(sent: Args, { properties }: JsonSchema): { args: Args; files: string[] } {
  const files = new Set<string>();
  const entries = Object.entries(sent).map((
    [name, value],
  ) => [name, mapFiles(value, fieldsOf(properties)[name] as JsonSchema, () => void files.add(name))]);
  return { args: Object.fromEntries(entries.filter(([, value]) => value !== undefined)), files: [...files] };
}

/** The arguments that a question has left out of its next action, because they have files. */
export function filesLeftOut({ details }: ErrorBody["error"]): string[] {
  return Array.isArray(details?.files) ? details.files.map(String) : [];
}

/** A question whose next action has the files of the call that was sent, so that it can be sent as it is. */
export function withFilesOf<Error extends ErrorBody["error"]>(error: Error, sent: Args): Error {
  const [asked, names] = [
    confirmationOf(error),
    filesLeftOut(error).filter((name) => Object.hasOwn(sent, name)),
  ];
  if (!asked || !names.length) return error;
  const args = { ...asked.args, ...Object.fromEntries(names.map((name) => [name, sent[name]])) };
  return { ...error, allowed_next_actions: [{ ...asked, args }, ...error.allowed_next_actions!.slice(1)] };
}

/** A file as JSON. */
export async function encodeFile(file: File): Promise<JsonFile> {
  return {
    name: file.name,
    mime_type: file.type,
    base64: toBase64(new Uint8Array(await file.arrayBuffer())),
  };
}
