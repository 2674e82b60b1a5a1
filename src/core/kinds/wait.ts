import type { Loaded } from "../call/call.ts";
import { loadWhenChanged } from "../features/waiting/wait.ts";
import type { Kind } from "./kind.ts";
import { GET, READ_FIELDS } from "./reads.ts";

/** Reads one record as `get` does, once it has changed. */
export const WAIT: Kind<Loaded> = { ...GET, name: "wait", fields: READ_FIELDS, load: loadWhenChanged };
