// Reads the arguments that belong to the kit, and not to a capability's input. Each function adds what is
// wrong to `issues`.
import { type Issue, issueAt, received } from "../../schema/issues.ts";

const MAX_ID_LENGTH = 8192;

/** One of the kit's own arguments, as text. Models fill in null or a blank for one that they don't have. */
export function ownArgument(name: string, value: unknown, issues: Issue[]): string | undefined {
  if (typeof value === "string") return value.trim() ? value : undefined;
  if (Number.isSafeInteger(value) || name === "if_version" && Number.isFinite(value)) return String(value);
  if (value != null) {
    issues.push(issueAt([name], "invalid_type", `expected a string, received ${received(value)}`));
  }
}

/** Databases refuse a NUL in text, and an id without a limit would reach every lock, log and message. */
export function checkId(path: string, id: unknown, issues: Issue[]): void {
  if (typeof id !== "string") return;
  const refuse = (message: string): void => void issues.push(issueAt([path], "invalid_value", message));
  if (id.length > MAX_ID_LENGTH) {
    refuse(`expected ${MAX_ID_LENGTH} characters at most, received ${id.length}`);
  } else if (id.includes("\0")) refuse("expected text without a NUL character");
}
