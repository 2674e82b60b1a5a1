/** The layout of the tables. Raise it only for a change that an earlier release would misread. */
export const FORMAT = 1;

/** Refuses tables that a later release laid out, since two that disagree would not exclude each other. */
export function checkFormat(found: unknown): void {
  if (Number(found) <= FORMAT) return;
  throw new Error(
    `Cannot open the ledger: its tables have format ${found}, and this release reads up to format ${FORMAT}; upgrade @afford/chat-kit`,
  );
}
