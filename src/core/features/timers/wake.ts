import { asName } from "../../call/identity.ts";
import type { Kit } from "../../../contract/kit.ts";
import { runtimeOf } from "../../call/runtime-of.ts";
import { timerFor } from "./wake-up.ts";

/** The record that `wake` is for. */
export interface WakeTarget {
  /** The resource's name. */
  resource: string;
  /** The record's id. */
  id: string | number;
  /** The tenant that is passed to `system`. A resource with an `idScope` needs it. */
  tenant?: string;
}

/**
 * Schedules the timers of a record that was written outside the kit, or before its `due` was declared.
 *
 * @example
 * ```ts
 * import { type Kit, wake } from "@afford/chat-kit";
 *
 * declare const kit: Kit;
 * declare const importedIds: string[];
 *
 * for (const id of importedIds) await wake(kit, { resource: "order", id });
 * ```
 */
export async function wake(kit: Omit<Kit, "call">, { resource, ...given }: WakeTarget): Promise<void> {
  const { types, scheduler, workers } = runtimeOf(kit, "wake");
  const [type, id, tenant] = [types.get(resource), asName(given.id), asName(given.tenant)];
  const cannot = (reason: string): TypeError =>
    new TypeError(`Cannot wake a record of "${resource}": ${reason}`);
  if (!type) throw cannot(`the kit's resources are ${[...types.keys()].join(", ")}`);
  if (!type.timed.length) throw cannot("none of its transitions has a `due`");
  if (id === undefined) throw cannot("it needs an `id`");
  if (typeof type.hooks.idScope === "function" && tenant === undefined) {
    throw cannot("it has an `idScope`, so give its `tenant`");
  }

  const now = Date.now();
  const timers = type.timed.map(({ operation }) =>
    timerFor({ resource, id, move: operation.local, tenant }, now, now)
  );
  await scheduler.save({ timers, notes: [] });
  for (const alert of workers) alert();
}
