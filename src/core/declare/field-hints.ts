import { isObject } from "../../base/objects.ts";
import { declaresPath } from "../../schema/field-paths.ts";
import type { Shape } from "../../schema/shape.ts";
import type { FieldHint, FieldHints } from "../../contract/kit.ts";
import { mistake } from "./mistakes.ts";
import type { Operation } from "./operation.ts";

const HINTS = ["references", "as", "currency", "minor", "volatile"];

/** Throws on a hint that is unknown or incomplete, or is about a field that no view or input has. */
export function checkFieldHints(name: string, hints: FieldHints | undefined, operations: Operation[]): void {
  const shapes = [...new Set(operations.flatMap(({ view, input }) => [view.shape, input.shape]))];
  const exists = (path: string): boolean => shapes.some((shape) => declaresPath(shape, path.split(".")));
  for (const [path, hint] of Object.entries(hints ?? {})) {
    if (!exists(path)) {
      throw mistake(
        name,
        `\`fields\` names "${path}", which is in neither its view nor an input; check the spelling`,
      );
    }
    const stray = isObject(hint) ? Object.keys(hint).find((key) => !HINTS.includes(key)) : String(hint);
    if (stray) {
      throw mistake(name, `\`${stray}\` is not a hint for the field "${path}"; use ${HINTS.join(", ")}`);
    }
    // A currency's field may stand beside the amount, inside the same object.
    const fault = faultOf(hint, (field) => exists(field) || exists(path.replace(/[^.]*$/, () => field)));
    if (fault) throw mistake(name, `the field "${path}" ${fault}`);
  }
}

function faultOf(
  { references, as, currency, minor }: FieldHint,
  exists: (path: string) => boolean,
): string | undefined {
  if (references !== undefined && typeof references !== "string") {
    return "needs a resource's name as `references`";
  }
  if (as !== undefined && as !== "money" && as !== "text") {
    return `has \`as: "${as}"\`; use "money" or "text"`;
  }
  if (as !== "money") return currency || minor ? 'has a `currency` or `minor`; add `as: "money"`' : undefined;
  if (typeof currency === "string" ? /^[A-Za-z]{3}$/.test(currency) : exists(String(currency?.field))) {
    return undefined;
  }
  return 'is money, and needs a `currency`: a code such as "USD", or { field } with the name of a field that holds one';
}

/** Throws unless a resource's `heading` and `columns` name fields of its view. */
export function checkDisplayFields(
  name: string,
  { heading, columns = [] }: { heading?: string; columns?: readonly string[] },
  view: Shape,
): void {
  const stray = [heading ?? [], columns].flat().find((field) =>
    !declaresPath(view, String(field).split("."))
  );
  if (stray === undefined) return;
  throw mistake(
    name,
    `\`${
      stray === heading ? "heading" : "columns"
    }\` names "${stray}", which is not in its view; check the spelling`,
  );
}

/** The paths of the fields that change by themselves. */
export function volatilePaths(hints: FieldHints | undefined): string[][] {
  return Object.entries(hints ?? {}).filter(([, { volatile }]) => volatile).map(([path]) => path.split("."));
}
