// A resource's `renamed`, which lets records, timers and keys from before a deploy work after it.
import { isObject } from "../../base/objects.ts";
import { mistake } from "./mistakes.ts";
import type { RecordType } from "./operation.ts";

/** Old names with their new ones. Throws unless each new name is declared, and no old one is. */
export function renamesOf(
  resource: string,
  what: "states" | "transitions",
  renames: unknown,
  declared: readonly string[],
  taken: readonly string[] = declared,
): Map<string, string> {
  if (renames === undefined) return new Map();
  if (!isObject(renames)) throw mistake(resource, `\`renamed.${what}\` must map old names to new ones`);
  return new Map(
    Object.entries(renames).map(([old, now]) => {
      if (taken.includes(old)) {
        throw mistake(
          resource,
          `"${old}" is in \`renamed.${what}\`, and is still declared; an old name can't be used again`,
        );
      }
      if (typeof now !== "string" || !declared.includes(now)) {
        throw mistake(
          resource,
          `\`renamed.${what}\` maps "${old}" to "${now}", which is not one of ${declared.join(", ")}`,
        );
      }
      return [old, now];
    }),
  );
}

/** The first name that a transition had. */
export function storedNameOf(type: RecordType | undefined, local: string): string {
  return [...type?.renamedTransitions ?? []].find(([, now]) => now === local)?.[0] ?? local;
}

/** A record that an author's hook has returned, with its state under its new name. */
export function withNewState<Returned>({ renamedStates }: RecordType, record: Returned): Returned {
  if (!renamedStates.size || !isObject(record)) return record;
  const state = renamedStates.get(record.state as string);
  // These are read one by one, since an ORM's record may have them as getters.
  const { id, view, version, tenant, attachments } = record;
  return state ? { id, view, version, tenant, attachments, state } as Returned : record;
}
