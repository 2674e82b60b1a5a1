import { isObject } from "../../base/objects.ts";
import { declaresPath } from "../../schema/field-paths.ts";
import type { FieldHints } from "../contract/kit.ts";
import { mistake } from "./mistakes.ts";
import type { Operation } from "./operation.ts";

const HINTS = ["volatile"];

/** Throws on a hint that is unknown, or is about a field that no view or input has. */
export function checkFieldHints(name: string, hints: FieldHints | undefined, operations: Operation[]): void {
  const shapes = new Set(operations.flatMap(({ view, input }) => [view.shape, input.shape]));
  for (const [path, hint] of Object.entries(hints ?? {})) {
    if (![...shapes].some((shape) => declaresPath(shape, path.split(".")))) {
      throw mistake(
        name,
        `\`fields\` names "${path}", which is in neither its view nor an input; check the spelling`,
      );
    }
    const stray = isObject(hint) ? Object.keys(hint).find((key) => !HINTS.includes(key)) : String(hint);
    if (stray) {
      throw mistake(name, `\`${stray}\` is not a hint for the field "${path}"; use ${HINTS.join(", ")}`);
    }
  }
}

/** The paths of the fields that change by themselves. */
export function volatilePaths(hints: FieldHints | undefined): string[][] {
  return Object.entries(hints ?? {}).filter(([, { volatile }]) => volatile).map(([path]) => path.split("."));
}
