import { quote } from "../../base/text.ts";
import type { Call, Loaded, Target } from "../call/call.ts";
import { busy, type Holds, ledgerFailure } from "../call/holds.ts";
import { idScopeOf } from "../call/identity.ts";
import { digest } from "../once/digest.ts";
import { load } from "./load.ts";

/** Takes a record's lock, under the id that the store knows it by, and loads the record inside it. */
export async function lockAndLoad(call: Call, holds: Holds, { type, id: sent }: Target): Promise<Loaded> {
  let id = sent;
  // The second round is for an id that the store spells another way.
  for (let round = 0; round < 2; round++) {
    const target = { type, id };
    const name = `lock:${digest(idScopeOf(type, call.principal), type.name, id)}`;
    call.trace.step = "ledger";
    const result = await holds.waitFor(name, {
      // Loading before the wait keeps a caller who can't see the record from learning that it is busy.
      beforeWaiting: async () => (id = (await load(call, target)).id) === target.id,
    });
    if (result.status === "failed") throw ledgerFailure(call, result.error);
    if (result.status === "acquired") {
      holds.locks.set(name, result.hold);
      const record = await load(call, target);
      if (record.id === target.id) return record;
      id = record.id;
      await holds.unlock();
    } else if (id === target.id) {
      throw busy(call, `Another change to ${type.name} ${quote(id)} is still running`);
    }
  }
  throw new TypeError(`The \`load\` of "${type.name}" must return the same \`id\` when it is given that id`);
}
