import { toJson } from "../base/json.ts";
import { isObject, pick } from "../base/objects.ts";
import { randomKey } from "../base/random-key.ts";
import { quote } from "../base/text.ts";
import { nearest } from "../schema/spelling.ts";
import type { Action, ErrorBody, ErrorCode, ErrorFields, ErrorKind } from "./wire.ts";

const BRAND = Symbol.for("@afford/chat-kit/ChatKitError");
const FIELDS = ["details", "allowed_next_actions", "kind", "context"] as const;

/**
 * An error that is meant for the caller. Throw one from any hook to refuse a call. Any other thrown value is hidden
 * from the caller, who gets INTERNAL.
 *
 * @example
 * ```ts
 * import { ChatKitError } from "@afford/chat-kit";
 *
 * throw new ChatKitError("RATE_LIMITED", "You can make ten exports an hour.", { details: { retry_after_s: 600 } });
 * ```
 */
export class ChatKitError extends Error {
  /** Why the call was refused or failed. */
  readonly code: ErrorCode;
  /** Facts that a program can act on. */
  declare readonly details?: Record<string, unknown>;
  /** What the caller may do instead. */
  declare readonly allowed_next_actions?: Action[];
  /** A more specific name for the cause than the code. */
  declare readonly kind?: ErrorKind;
  /** The author's own JSON. */
  declare readonly context?: Record<string, unknown>;
  #unknownFields: object | undefined;

  /** Creates an error. The caller receives everything except its `cause`. */
  constructor(code: ErrorCode, message: string, options: ErrorFields & { cause?: unknown } = {}) {
    super(message, pick(options, ["cause"]));
    this.name = "ChatKitError";
    this.code = code;
    Object.assign(this, pick(options, FIELDS));
    Object.defineProperty(this, BRAND, { value: true });
  }

  /** Whether a value is a ChatKitError, from this copy of the library or any other. */
  static is(value: unknown): value is ChatKitError {
    return typeof value === "object" && value !== null && BRAND in value;
  }

  /** Creates an error from its JSON body. Throws a TypeError on anything else. */
  static from(body: unknown): ChatKitError {
    if (!isErrorBody(body)) {
      throw new TypeError("Cannot read an error: expected { error: { code, message } }");
    }
    const error = new ChatKitError(body.error.code, body.error.message, pick(body.error, FIELDS));
    error.#unknownFields = body.error;
    return error;
  }

  /** The error body, as plain JSON. */
  toJSON(): ErrorBody {
    const error = { ...this.#unknownFields, code: this.code, message: this.message };
    for (const field of FIELDS) {
      try {
        if (this[field] !== undefined) Object.assign(error, { [field]: toJson(this[field]) });
      } catch {
        // A field with a cycle is left out, so that the refusal itself still arrives.
      }
    }
    return { error };
  }
}

/** Whether a value from outside is one of our error bodies. */
export function isErrorBody(body: unknown): body is ErrorBody {
  if (!isObject(body) || !isObject(body.error)) return false;
  const { code, message, allowed_next_actions = [] } = body.error;
  return typeof code === "string" && /^[A-Z][A-Z\d_]*$/.test(code) && typeof message === "string" &&
    Array.isArray(allowed_next_actions) && allowed_next_actions.every(isObject);
}

/**
 * The error that a caller gets for a throw outside the pipeline, as in a kit's wrapper. The original goes to
 * stderr.
 */
export function toChatKitError(thrown: unknown): ChatKitError {
  if (ChatKitError.is(thrown)) return thrown;
  const errorId = randomKey();
  logHiddenError(thrown, { errorId });
  return new ChatKitError("INTERNAL", "Internal error", { details: { error_id: errorId } });
}

/** Writes an error that no caller may see to stderr, with where it was thrown. It is the default `onError`. */
export function logHiddenError(thrown: unknown, where: object): void {
  console.error(`chat-kit: ${JSON.stringify(where)}`, thrown);
}

/** A copy of an error with its next actions rewritten. */
export function mapErrorActions(error: ChatKitError, rewrite: (actions: Action[]) => Action[]): ChatKitError {
  if (!error.allowed_next_actions) return error;
  const allowed_next_actions = rewrite(error.allowed_next_actions);
  return ChatKitError.from({ error: { ...error.toJSON().error, allowed_next_actions } });
}

/** The action that repeats a call with its token, where an error asks for confirmation. */
export function confirmationOf(error: ErrorBody["error"]): Action | undefined {
  const action = error.code === "CONFIRMATION_REQUIRED" ? error.allowed_next_actions?.[0] : undefined;
  return typeof action?.args?.confirm_token === "string" ? action : undefined;
}

/** The refusal of a name that is not known, with the nearest of those that the caller may see. */
export function unknownCapability(name: string, visible: string[]): ChatKitError {
  const meant = nearest(name, visible);
  const hint = meant ? ` Did you mean "${meant}"?` : "";
  return new ChatKitError("NOT_FOUND", `There is no capability ${quote(name)}.${hint}`);
}

/** The refusal of a call whose caller gave up before anything was done. */
export function cancelled(): ChatKitError {
  return new ChatKitError("UNAVAILABLE", "The call was cancelled, and nothing was changed", {
    kind: "aborted",
  });
}

/** The refusal of a call that stopped waiting. */
export function busy(reason: string): ChatKitError {
  return new ChatKitError("CONFLICT", `${reason}. Try again shortly.`, { kind: "busy" });
}
