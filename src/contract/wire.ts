import { fieldsOf } from "../base/objects.ts";

/** A set of names that later releases may add to: a reader passes on one that it doesn't know. */
export type OpenSet<Known extends string> = Known | (string & Record<never, never>);

/** How an action should be presented. A `poll` is repeated for as long as it is offered. */
export type Intent = OpenSet<"primary" | "secondary" | "destructive" | "poll">;

/** A call that the caller may make next. */
export interface Action {
  /** The name to call. */
  capability: string;
  /** A label for a button. */
  title: string;
  /** The arguments that are already known. The caller adds any input. */
  args: Record<string, unknown>;
  /** How to present it. */
  intent?: Intent;
}

/** A read of a related record, or of a list of them. */
export interface Link extends Action {
  /** The field that relates the two. */
  field: string;
}

/** A transition that the record's state allows, and that is refused for a reason. */
export interface Blocked {
  /** Its name. */
  capability: string;
  /** Its label. */
  title: string;
  /** Why it is refused. */
  reason: string;
  /** For a grouped tool, the `action` that it is. */
  args?: Record<string, unknown>;
}

/** A file in an envelope. */
export interface Attachment {
  /** The content. */
  base64: string;
  /** The media type, such as `text/csv`. */
  mime_type: string;
  /** A file name. */
  name?: string;
  /** What it holds. */
  description?: string;
}

/** The fields of every successful result. */
export interface EnvelopeBase {
  /** The resource's name, or a stateless capability's own. */
  resource: string;
  /** What this caller may do next. */
  allowed_next_actions: Action[];
  /** The card that draws it. */
  ui?: { resource_uri: string };
  /** The `view` that `entitlement.assert` gave. */
  entitlement?: unknown;
  /** The paths of the undeclared arguments that were dropped, up to ten. */
  ignored?: string[];
  /** When it was made, as an ISO time. */
  at: string;
}

/** The result of a call on one record: its state, its data, and what this caller may do next. */
export interface Envelope<Data = unknown, State extends string = string> extends EnvelopeBase {
  /** The record's id. Only a stateless result, whose state is `"-"`, may have none. */
  id: string | { "-": null }[State & "-"];
  /** The record's state, or `"-"` for a stateless result. */
  state: State;
  /** The parsed view, as JSON. */
  data: Data;
  /** The record's version, where it has one. */
  version?: string | number;
  /** Changes when the record does, for a resource that can be waited on. It is the `since` of `<name>_wait`. */
  stamp?: string;
  /** Set when this is the stored result of an earlier call with the same idempotency key. */
  replayed?: boolean;
  /** Set when the call removed the record. `state` and `data` are the last that it had. */
  removed?: boolean;
  /** The records that this one refers to, and the lists of those that refer to it. */
  links?: Link[];
  /** The transitions that `when` or `policy` refuses with a reason. */
  blocked?: Blocked[];
  /** The files that `execute` returned. */
  attachments?: Attachment[];
}

/** One page of records. */
export interface ListEnvelope<Data = unknown, State extends string = string> extends EnvelopeBase {
  /** The records, each with its own next actions. */
  items: Envelope<Data, State>[];
  /** The cursor of the next page, or null on the last. */
  next_cursor: string | null;
  /** How many records match, on all pages. */
  total?: number;
  /** For a bulk call, the records that were refused. */
  refused?: RefusedRecord[];
}

/** The codes that the kit itself uses. */
export type KnownErrorCode =
  | "INVALID_INPUT"
  | "UNAUTHENTICATED"
  | "ENTITLEMENT"
  | "FORBIDDEN"
  | "NOT_FOUND"
  | "ILLEGAL_TRANSITION"
  | "CONFLICT"
  | "CONFIRMATION_REQUIRED"
  | "RATE_LIMITED"
  | "INTERNAL"
  | "UNAVAILABLE";

/** Why a call was refused or failed, in capitals. */
export type ErrorCode = OpenSet<KnownErrorCode>;

/** The kinds that the kit itself uses. */
export type KnownErrorKind =
  | "body_too_large"
  | "body_too_deep"
  | "body_not_json"
  | "body_media_type"
  | "http_method"
  | "invalid_token"
  | "insufficient_scope"
  | "guard"
  | "declined"
  | "cancelled"
  | "not_approved"
  | "no_person"
  | "chat_app"
  | "stale_version"
  | "busy"
  | "key_reused"
  | "changed"
  | "not_needed"
  | "ledger"
  | "scheduler"
  | "aborted"
  | "timeout"
  | "lease_lost"
  | "issuer_unavailable"
  | "no_answer"
  | "proxy";

/** A more specific name for an error's cause than its code, in lower case. */
export type ErrorKind = OpenSet<KnownErrorKind>;

/** What an error may carry to the caller, beside its code and message. */
export interface ErrorFields {
  /** Facts that a program can act on. */
  details?: Record<string, unknown>;
  /** What the caller may do instead. */
  allowed_next_actions?: Action[];
  /** A more specific name for the cause than the code. */
  kind?: ErrorKind;
  /** The author's own JSON. */
  context?: Record<string, unknown>;
}

/** An error on the wire. */
export interface ErrorBody {
  /** The error. */
  error: { code: ErrorCode; message: string } & ErrorFields;
}

/** A record that a bulk call did not change, and why. */
export interface RefusedRecord extends ErrorBody {
  /** The record's id. */
  id: string;
}

/** The result of a bulk call. Its `items` are the records that were changed. */
export interface BulkEnvelope<Data = unknown, State extends string = string>
  extends ListEnvelope<Data, State> {
  /** The records that were refused. */
  refused: RefusedRecord[];
}

/** What a successful call returns. */
export type CallResult = Envelope | ListEnvelope;

/** A report from a call that is still running. */
export interface Progress<Chunk = unknown> {
  /** How much is done. */
  progress?: number;
  /** How much there is to do. */
  total?: number;
  /** What is being done. */
  message?: string;
  /** A chunk of a streamed result. */
  data?: Chunk;
}

/** The state of a result that belongs to no record. */
export const STATELESS = "-";

/** Whether a value from outside is an envelope or a page of them. */
export function isCallResult(value: unknown): value is CallResult {
  const { resource, allowed_next_actions, items, state } = fieldsOf(value);
  return typeof resource === "string" && Array.isArray(allowed_next_actions) &&
    (Array.isArray(items) ? items.every(isCallResult) : typeof state === "string");
}

/** Whether a result is that of a bulk call in which every record was refused. */
export function isAllRefused(result: CallResult): boolean {
  return "items" in result && !result.items.length && !!result.refused?.length;
}

/**
 * A copy of a result with everything rewritten that names a capability. `rewrite` keeps fields that it
 * doesn't know.
 */
export function mapActions(result: CallResult, rewrite: (actions: Action[]) => Action[]): CallResult {
  const mapOne = ({ links, blocked, ...one }: Envelope): Envelope => ({
    ...one,
    allowed_next_actions: rewrite(one.allowed_next_actions),
    ...links && { links: rewrite(links) as Link[] },
    ...blocked &&
      { blocked: rewrite(blocked as (Action & Blocked)[]) as (Action & Blocked)[] },
  });
  if (!("items" in result)) return mapOne(result);
  const refused = result.refused?.map(({ error, ...record }) => ({
    ...record,
    error: {
      ...error,
      ...error.allowed_next_actions && { allowed_next_actions: rewrite(error.allowed_next_actions) },
    },
  }));
  const allowed_next_actions = rewrite(result.allowed_next_actions);
  return { ...result, allowed_next_actions, items: result.items.map(mapOne), ...refused && { refused } };
}
