import { quote } from "../../../base/text.ts";
import type { Issue } from "../../../schema/issues.ts";
import { asName } from "../../call/identity.ts";
import type { Kit } from "../../../contract/kit.ts";
import { runtimeOf } from "../../call/runtime-of.ts";
import { checkId } from "../../declare/own-arguments.ts";
import type { WakeUp } from "../../storage/scheduler.ts";
import { wakeUpFor } from "../work/rows.ts";

/** The record or records that `wake` is for. */
export type WakeTarget =
  & {
    /** The resource's name. */
    resource: string;
    /** The tenant that is passed to `system`. A resource with an `idScope` needs it. */
    tenant?: string;
  }
  & (
    | { id: string | number; ids?: undefined }
    | { ids: Iterable<string | number> | AsyncIterable<string | number>; id?: undefined }
  );

/** How many wake-ups are stored at once. */
const BATCH_SIZE = 500;

/**
 * Schedules the timers of records that were written outside the kit, or before their `due` was declared.
 *
 * @example
 * ```ts
 * import { type Kit, wake } from "@afford/chat-kit";
 *
 * declare const kit: Kit;
 * declare const importedIds: string[];
 *
 * await wake(kit, { resource: "order", ids: importedIds });
 * ```
 */
export async function wake(kit: Omit<Kit, "call">, { resource, ...given }: WakeTarget): Promise<void> {
  const { types, scheduler, workers } = runtimeOf(kit, "wake");
  const [type, tenant, ids] = [types.get(resource), asName(given.tenant), given.ids ?? [given.id]];
  const cannot = (reason: string): TypeError =>
    new TypeError(`Cannot wake a record of "${resource}": ${reason}`);
  if (!type) throw cannot(`the kit's resources are ${[...types.keys()].join(", ")}`);
  if (!type.timed.length) throw cannot("none of its transitions has a `due`");
  // A string is iterable too, and would wake a record for each of its characters.
  if (typeof ids !== "object" || given.ids && given.id !== undefined) {
    throw cannot("give either an `id`, or a list as `ids`");
  }
  if (typeof type.hooks.idScope === "function" && tenant === undefined) {
    throw cannot("it has an `idScope`, so give its `tenant`");
  }

  const batch: WakeUp[] = [];
  async function store(): Promise<void> {
    if (batch.length) await scheduler.add(batch.splice(0));
    for (const alert of workers) alert();
  }
  try {
    for await (const given of ids) {
      const id = asName(given);
      if (id === undefined) throw cannot("it needs an `id`");
      const issues: Issue[] = [];
      checkId("id", id, issues);
      if (issues.length) throw cannot(`the id ${quote(id)} is not valid: ${issues[0].message}`);
      batch.push(
        ...type.timed.map(({ operation }) =>
          wakeUpFor({ resource, id, move: operation.storedName, tenant }, Date.now())
        ),
      );
      if (batch.length >= BATCH_SIZE) await store();
    }
  } finally {
    await store();
  }
}
