// Reads the arguments that belong to the kit, and not to a capability's input. Each function adds what is
// wrong to `issues`.
import { type Issue, issueAt, missingText, received } from "../../schema/issues.ts";
import type { IdempotencyKey } from "../call/call.ts";
import type { CapabilityInfo } from "../../contract/kit.ts";

const MAX_KEY_LENGTH = 255;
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

/** A write's idempotency key, from the three places that it may come from. */
export function idempotencyKeyOf(
  info: CapabilityInfo,
  { option, argument, auto }: { option?: string; argument?: string; auto: unknown },
  isNamed: () => boolean,
  issues: Issue[],
): IdempotencyKey | undefined {
  // A card's own key is safe without an owner only because it is 128 random bits.
  const cardKey = typeof auto === "string" && /^[\da-f]{32}$/.test(auto) ? auto : undefined;
  // An agent sends both kinds, since it can't know whether its caller has a name to own a key.
  const value = option && cardKey && !isNamed() ? cardKey : option || argument || cardKey;
  if (!value) {
    if (info.idempotency_key === "required") {
      issues.push(missingText("idempotency_key", "a new unique string"));
    }
    return undefined;
  }
  const refuse = (message: string): void =>
    void issues.push(issueAt(["idempotency_key"], "invalid_value", message));
  if (value.length > MAX_KEY_LENGTH) refuse(`expected ${MAX_KEY_LENGTH} characters at most`);
  if (argument && value !== argument) {
    refuse("differs from the key in the header or options; send only one key");
  }
  return { value, isAuto: value === cardKey };
}
