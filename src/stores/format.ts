/** One of the kit's stores in SQL. Its format is recorded in the table `chat_kit_<name>_format`. */
export interface Store {
  name: string;
  /** The layout of its tables. Raise it only for a change that an earlier release would misread. */
  format: number;
}

export const LEDGER: Store = { name: "ledger", format: 2 };
export const HISTORY: Store = { name: "history", format: 1 };
export const SCHEDULER: Store = { name: "scheduler", format: 2 };

/** Throws if the tables have a later release's format, since this release would misread them. */
export function checkFormat({ name, format }: Store, found: unknown): void {
  if (Number(found) <= format) return;
  throw new Error(
    `Cannot open the ${name}: its tables have format ${found}, and this release reads up to format ${format}; upgrade @afford/chat-kit`,
  );
}
