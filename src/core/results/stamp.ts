import { withoutPath } from "../../schema/field-paths.ts";
import type { Current } from "../declare/contexts.ts";
import { volatilePaths } from "../declare/field-hints.ts";
import type { RecordType } from "../declare/operation.ts";
import { digest } from "../../base/digest.ts";

const STAMP_LENGTH = 16;

/** A short text that changes when a record does. `data` is its view, parsed. */
export function stampOf(type: RecordType, { state, version }: Current, data: unknown): string {
  const seen = volatilePaths(type.hooks.fields).reduce(withoutPath, data);
  return digest("stamp", state, String(version), seen).slice(0, STAMP_LENGTH);
}

/** The stamp of a record whose view has not been parsed yet. */
export async function stampOfStored(type: RecordType, current: Current): Promise<string> {
  return stampOf(type, current, await type.view.parse(current.view));
}
