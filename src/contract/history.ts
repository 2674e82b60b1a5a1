/** One write that was made to a record. */
export interface HistoryEntry {
  /** When it was made, as an ISO time. */
  at: string;
  /** The capability's name. */
  capability: string;
  /** The capability's title at the time. */
  title: string;
  /** The state before it, or null if it created the record. */
  from: string | null;
  /** The state after it. */
  to: string;
  /** The record's version after it. */
  version?: string | number;
  /** The caller, as `callerId` names them. */
  caller?: string;
  /** The OAuth client that the caller used. */
  client_id?: string;
  /** Where the call came from, such as `mcp` or `timer`. */
  surface: string;
  /** The `callId` that `onCall` was given. */
  call_id: string;
  /** The `call_id` of the outer call or the bulk call that it was part of. */
  parent_id?: string;
  /** What the write's `summary` said. */
  summary?: string;
}

/** Some of a record's entries, newest first. */
export interface HistoryPage {
  /** The entries. */
  entries: HistoryEntry[];
  /** The cursor of the older entries, or null if there are none. */
  next_cursor: string | null;
}
