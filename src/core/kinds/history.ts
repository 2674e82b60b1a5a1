import { fieldsOf, isObject } from "../../base/objects.ts";
import type { Loaded } from "../call/call.ts";
import { recordKeyOf } from "../call/identity.ts";
import type { Kind } from "./kind.ts";
import { GET, READ_FIELDS, readEnvelope } from "./reads.ts";

const PAGE_SIZE = 50;

/** Reads a page of one record's history. */
export const HISTORY: Kind<Loaded> = {
  ...GET,
  name: "history",
  fields: [...READ_FIELDS, "view", "allows"],
  async answer(call, _, record) {
    const { runtime, operation: { info }, principal, input, trace } = call;
    const cursor = fieldsOf(input).cursor as string | undefined;
    trace.step = "history";
    const page = await runtime.history.read(recordKeyOf(record, principal), { limit: PAGE_SIZE, cursor });

    const { history } = record.type.hooks;
    const showsCallers = isObject(history) && history.callers === true;
    const entries = showsCallers
      ? page.entries
      : page.entries.map(({ caller: _, client_id: __, ...entry }) => entry);
    const envelope = await readEnvelope(call, record, { entries, next_cursor: page.next_cursor });
    if (page.next_cursor !== null) {
      const args = { id: record.id, cursor: page.next_cursor };
      envelope.allowed_next_actions.push({ capability: info.name, title: "Older entries", args });
    }
    return envelope;
  },
};
