import { quote } from "../../base/text.ts";
import type { Call } from "../call.ts";
import { digest } from "../once/digest.ts";
import { scopeOf } from "./access.ts";
import { load } from "./load.ts";
import { busy, ledgerFailure, waitFor } from "./wait.ts";

/** Takes the record's lock, under the id that the store knows it by, and loads the record inside it. */
export async function lockAndLoad(call: Call): Promise<void> {
  const { resource } = call.operation.info;
  // The second round is for an id that the store spells another way.
  for (let round = 0; round < 2; round++) {
    const { id } = call;
    const loadsAsLocked = async (): Promise<boolean> => {
      await load(call);
      return call.id === id;
    };

    call.step = "ledger";
    // Loading before the wait keeps a caller who can't see the record from learning that it is busy.
    const name = `lock:${digest(scopeOf(call), resource, id)}`;
    const result = await waitFor(call, name, { beforeWaiting: loadsAsLocked });
    if (result.status === "failed") throw ledgerFailure(call, result.error);
    if (result.status === "acquired") call.lock = result.hold;
    if (call.lock && await loadsAsLocked()) return;
    if (call.id === id) throw busy(call, `Another change to ${resource} ${quote(id!)} is still running`);
    await call.lock?.end();
    call.lock = undefined;
  }
  throw new TypeError(`The \`load\` of "${resource}" must return the same \`id\` when it is given that id`);
}
